// A finding's evidence, in the dashboard's terms.
import * as format from './format.js';
import { parseRoute } from './url.js';

/** @type {Record<string, (value: number) => string>} */
const UNITS = {
  bytes: format.bytes,
  seconds: format.seconds,
  percent: (value) => format.percent(value / 100),
  bytes_per_second: (value) => `${format.bytes(value * 60)}/min`,
};

/** @param {Api.Finding['evidence'][0]} evidence */
export function evidenceValue({ value, unit }) {
  return typeof value === 'number' ? (UNITS[unit ?? ''] ?? format.count)(value) : (value ?? format.UNKNOWN);
}

/** @type {Record<string, string>} */
const VIEWS = {
  types: 'classes',
  dominators: 'retention',
  'loh-fragments': 'summary/loh',
  regions: 'memory',
  account: 'memory',
  modules: 'unmanaged',
  unmanaged: 'unmanaged',
  assemblies: 'assemblies',
  allocations: 'allocations',
  async: 'async',
  threads: 'threads',
  gc: 'gc',
  waste: 'waste',
};

/** The view that shows what an API path gives, or null. @param {string} link @returns {{view: string, params: Params} | null} */
export function viewOfLink(link) {
  const { segments, params: query } = parseRoute(link);
  const [, , collection, current, resource, id] = segments;
  if (collection !== 'snapshots') return null;
  const params = { ...query, current };
  if (resource === 'types' && id) return { view: 'classes/class', params: { ...params, type: id } };
  if (resource === 'objects') return { view: 'classes/object', params: { ...params, object: id } };
  return { view: VIEWS[resource] ?? 'summary', params };
}
