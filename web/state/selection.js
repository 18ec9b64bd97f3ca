import { formatRoute } from '../lib/url.js';
import { recall, remember } from './place.js';
import { hrefWith, navigate, route, setParams } from './router.js';

/** Parameters that mean something only within one snapshot. */
const OF_ONE_SNAPSHOT = { at: null, type: null, object: null, in: null, node: null, page: null };

const FOLLOWS = 'follows the latest';

/** Names the snapshot in the address, unless the reader has chosen to follow the latest. @param {string} current */
export function holdSnapshot(current) {
  if (!recall('ofView', FOLLOWS, false)) setParams({ current });
}

/** Shows another snapshot in the same tab, leaving any detail. @param {string | null} current null follows the latest */
export function showSnapshot(current) {
  const { segments, params } = route();
  const { baseline, from, to, span } = params;
  remember('ofView', FOLLOWS, current === null);
  const kept = segments.length > 3 ? { baseline, from, to, span } : params;
  navigate(formatRoute(segments.slice(0, 3), { ...kept, ...OF_ONE_SNAPSHOT, current }));
}

/** @param {string} baseline */
export const showBaseline = (baseline) =>
  navigate(hrefWith({ baseline, object: null, in: null, node: null, page: null }));
