// The dashboard's own addresses (in the hash) and the API's (relative, so that a proxy's sub-path works).

/** A path whose interpolated parts are escaped. @param {TemplateStringsArray} fixed @param {(string | number)[]} parts */
export function path(fixed, ...parts) {
  return String.raw({ raw: fixed }, ...parts.map(encodeURIComponent));
}

/** Adds the parameters that have a value. @param {string} base @param {Params} params */
export function withParams(base, params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== '');
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `${base}${base.includes('?') ? '&' : '?'}${query.replaceAll('+', '%20')}` : base;
}

/** @param {string} segment */
function decodeSegment(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** @param {string} hash @returns {Route} */
export function parseRoute(hash) {
  const [, location, query] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return {
    segments: location.split('/').filter(Boolean).map(decodeSegment),
    params: Object.fromEntries(new URLSearchParams(query)),
  };
}

/** @param {string[]} segments @param {Params} [params] */
export function formatRoute(segments, params = {}) {
  return withParams(`#/${segments.map(encodeURIComponent).join('/')}`, params);
}

/** The token of a sign-in link, `#token=TOKEN`, or null. @param {string} hash */
export function tokenInHash(hash) {
  const match = /^#token=([^&]+)/.exec(hash);
  return match && decodeSegment(match[1]);
}

/** @param {string} word */
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * A shell command for some requests. It reads the token from the environment, so it is safe to share.
 * @param {string | string[]} urls
 * @param {string} [method]
 * @param {{type: string, data: string} | null} [body] `@FILE` as data sends that file
 */
export function curlCommand(urls, method = 'GET', body = null) {
  return [
    'curl',
    ...(method === 'GET' ? [] : ['-X', method]),
    '-H "Authorization: Bearer $HEAPWATCH_TOKEN"',
    ...(body ? ['-H', quoted(`Content-Type: ${body.type}`), '--data-binary', quoted(body.data)] : []),
    ...[urls].flat().map(quoted),
  ].join(' ');
}
