// Lets a view ask for data while it draws. The first call starts the request, and the answer causes a redraw.

const MAX_ENTRIES = 400;
const RETRY_MS = 5000;

/**
 * @typedef {object} QueryOptions
 * @property {number} [every] ask again this often (ms) for as long as the query is drawn
 * @property {string} [version] ask again when this changes
 *
 * @typedef {Query<any> & QueryOptions & {askedAt: number, pending: boolean, outdated: boolean, drawn?: boolean}} Entry
 */

export class QueryCache {
  /** In order of last use. @type {Map<string, Entry>} */
  #entries = new Map();
  #request;
  #changed;
  #now;

  /** @param {(path: string) => Promise<unknown>} request @param {() => void} changed */
  constructor(request, changed, now = Date.now) {
    this.#request = request;
    this.#changed = changed;
    this.#now = now;
  }

  /** The last answer stays available while a newer one is on its way. @param {string} path @param {QueryOptions} options */
  load(path, { every, version } = {}) {
    const entry = this.#entries.get(path) ?? { askedAt: 0, pending: false, outdated: true, version };
    entry.drawn = true;
    this.#entries.delete(path);
    this.#entries.set(path, entry);
    if (this.#entries.size > MAX_ENTRIES) this.#entries.delete(this.#entries.keys().next().value ?? '');

    const interval = every ?? (entry.error?.transient ? RETRY_MS : Infinity);
    const due = entry.outdated || entry.version !== version || this.#now() - entry.askedAt >= interval;
    if (due && !entry.pending) {
      Object.assign(entry, { version, askedAt: this.#now(), pending: true, outdated: false });
      void this.#ask(path, entry);
    }
    return entry;
  }

  /** Has the queries whose path matches asked again when they are next drawn. @param {RegExp} pattern */
  invalidate(pattern) {
    for (const [path, entry] of this.#entries) entry.outdated ||= pattern.test(path);
    this.#changed();
  }

  /** Forgets what was not loaded since the last sweep. */
  sweep() {
    for (const [path, entry] of this.#entries) {
      if (!entry.drawn) this.#entries.delete(path);
      entry.drawn = false;
    }
  }

  clear() {
    this.#entries.clear();
  }

  /** @param {string} path @param {Entry} entry */
  async #ask(path, entry) {
    try {
      entry.data = await this.#request(path);
      entry.error = undefined;
    } catch (error) {
      entry.error = /** @type {Failure} */ (error);
      if (!entry.error.transient) entry.data = undefined;
    }
    entry.pending = false;
    this.#changed();
  }
}
