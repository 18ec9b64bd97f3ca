// Reads an OpenAPI description that is spread over several files into what the reference page shows.

const METHODS = ['get', 'post', 'put', 'patch', 'delete'];
const MAX_DEPTH = 3;

/**
 * @typedef {{name: string, type: string, description: string}} Field
 * @typedef {{method: string, path: string, tag: string, summary: string, description: string, parameters: Field[], body: Field[], example: {type: string, data: string} | null, answer: Field[]}} Operation
 * @typedef {{value: any, url: string}} Located a part of a file, which its references are relative to
 */

class Reader {
  /** @type {Map<string, Promise<any>>} */
  #files = new Map();
  #read;

  /** @param {(url: string) => Promise<any>} read */
  constructor(read) {
    this.#read = read;
  }

  /** A node with its `$ref` and `allOf` followed: the parts that apply, the most specific first. @param {any} value @param {string} url @returns {Promise<Located[]>} */
  async parts(value, url) {
    if (!value) return [];
    const merged = await Promise.all(
      (value.allOf ?? value.oneOf ?? []).map((/** @type {any} */ part) => this.parts(part, url)),
    );
    if (!value.$ref) return [{ value, url }, ...merged.flat()];
    const [file, pointer = ''] = new URL(value.$ref, url).href.split('#');
    if (!this.#files.has(file)) this.#files.set(file, this.#read(file));
    const target = pointer
      .split('/')
      .slice(1)
      .reduce((node, key) => node?.[key], await this.#files.get(file));
    return [{ value, url }, ...(await this.parts(target, file)), ...merged.flat()];
  }

  /** The parts of a member. @param {Located[]} parts @param {(value: any) => any} pick */
  async member(parts, pick) {
    return (await Promise.all(parts.map(({ value, url }) => this.parts(pick(value), url)))).flat();
  }

  /** A schema's fields, nested ones as `outer.inner`. @param {Located[]} schema @returns {Promise<Field[]>} */
  async fields(schema, prefix = '', depth = 0) {
    const names = new Set(schema.flatMap(({ value }) => Object.keys(value.properties ?? {})));
    const describe = async (/** @type {string} */ name) => {
      const parts = await this.member(schema, (value) => value.properties?.[name]);
      const items = await this.member(parts, (value) => value.items);
      const opens = depth < MAX_DEPTH && name !== 'baseline';
      const inner = opens
        ? await this.fields(items.length ? items : parts, `${prefix}${name}${items.length ? '[]' : ''}.`, depth + 1)
        : [];
      return [field(prefix + name, parts, parts), ...inner];
    };
    return (await Promise.all([...names].map(describe))).flat();
  }

  /** @param {Located[]} holder a request body or a response */
  async content(holder) {
    return this.fields(await this.member(holder, (value) => value.content?.['application/json']?.schema));
  }

  /** @param {string} method @param {string} path @param {Located} operation @returns {Promise<Operation>} */
  async operation(method, path, { value, url }) {
    const parameter = async (/** @type {any} */ one) => {
      const parts = await this.parts(one, url);
      return field(first(parts, 'name'), parts, await this.member(parts, (part) => part.schema));
    };
    const request = await this.parts(value.requestBody, url);
    const body = await this.content(request);
    return {
      method: method.toUpperCase(),
      path,
      tag: value.tags?.[0] ?? '',
      summary: value.summary ?? '',
      description: value.description ?? '',
      parameters: await Promise.all((value.parameters ?? []).map(parameter)),
      body,
      example: exampleBody(Object.keys(first(request, 'content') ?? {})[0], body),
      answer: await this.content(await this.parts(value.responses?.[200] ?? value.responses?.[201], url)),
    };
  }
}

/** @type {Record<string, unknown>} */
const EXAMPLES = { string: 'text', integer: 1234, number: 600, boolean: false, array: [1234] };

/** A body to start from: a file, or JSON with the first field. @param {string | undefined} type @param {Field[]} fields */
function exampleBody(type, [field]) {
  if (!type) return null;
  if (!field) return { type, data: '@FILE' };
  const [kind] = field.type.split(' | ');
  return { type, data: JSON.stringify({ [field.name]: EXAMPLES[kind] ?? kind }) };
}

/** @param {Located[]} parts @param {string} key */
const first = (parts, key) => parts.find(({ value }) => value[key] !== undefined)?.value[key];

/** @param {string} name @param {Located[]} described @param {Located[]} schema @returns {Field} */
function field(name, described, schema) {
  return {
    name,
    type: [first(schema, 'enum') ?? first(schema, 'type') ?? []].flat().join(' | '),
    description: first(described, 'description') ?? '',
  };
}

/** @param {string} url of the root file @param {(url: string) => Promise<any>} read parses one file */
export async function readReference(url, read) {
  const reader = new Reader(read);
  const root = await read(url);
  const ofPath = async (/** @type {[string, any]} */ [path, item]) => {
    const parts = await reader.parts(item, url);
    const found = parts.flatMap(({ value, url: file }) =>
      METHODS.filter((method) => value[method]).map((method) =>
        reader.operation(method, path, { value: value[method], url: file }),
      ),
    );
    return Promise.all(found);
  };
  return {
    /** @type {string} */
    description: root.info.description,
    /** @type {{name: string, description: string}[]} */
    tags: root.tags,
    operations: (await Promise.all(Object.entries(root.paths).map(ofPath))).flat(),
  };
}
