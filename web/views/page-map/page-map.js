// The system page map: of the whole host, of chosen processes, or of the target at hand.
import { button } from '../../components/controls.js';
import { ask, field } from '../../components/dialog.js';
import { empty, loaded } from '../../components/feedback.js';
import { html, nothing } from '../../components/lit.js';
import { path } from '../../lib/url.js';
import { change, load } from '../../state/api.js';
import { recall, remember } from '../../state/place.js';
import { hrefWith, navigate, route, setParams } from '../../state/router.js';
import { runTask } from '../../state/tasks.js';
import { obstacle, readOnly } from '../actions.js';
import { report } from './report.js';

/** @param {number[]} [pids] all processes, if not given */
function makeMap(pids) {
  const here = location.hash;
  return runTask('Page map', async (progress) => {
    const { id } = await change('POST', '/page-maps', pids && { pids }, progress);
    if (location.hash === here) navigate(hrefWith({ map: id, pid: null, filter: null }));
  });
}

async function chooseProcesses() {
  const input = html`<input name="pids" required pattern="[ ,]*[0-9][0-9, ]*" placeholder="4121, 4188" />`;
  const answer = await ask('Map chosen processes', field('Process IDs', input), 'Make the map');
  if (answer) await makeMap(answer.pids.match(/\d+/g)?.map(Number));
}

/** @param {Api.Status} status @param {Route['params']} params @param {unknown} own the button that maps the target at hand */
function body(status, params, own) {
  const blocked = readOnly(status);
  const buttons = html`<div class="end">
    ${own}${button('Map all processes', () => makeMap(), { kind: own === nothing ? 'primary' : '', blocked })}${button('Choose processes…', chooseProcesses, { blocked })}
  </div>`;
  const purpose =
    'A page map shows what each page of memory is used for at one moment, and which pages processes share. It stops nothing. Press a button to make one.';
  const memory = `page map of ${route().segments[1] ?? 'the host'}`;
  const last = params.map ?? recall('ofVisit', memory, '');
  if (params.map) remember('ofVisit', memory, last);
  else if (last) setParams({ map: last });
  if (!params.map) return empty('No page map yet', purpose, html`<div>${buttons}</div>`);
  const query = load(path`/page-maps/${params.map}`);
  if (query.error?.status === 404)
    return empty(
      'This page map is gone',
      'Only the last few are kept. Press a button to make another.',
      html`<div>${buttons}</div>`,
    );
  return loaded(query, (map) => report(map, params, buttons));
}

/** @param {TargetScope} scope */
export function pageMapView(scope) {
  return body(
    scope.status,
    scope.params,
    button('Map this process', () => makeMap([scope.target.pid]), { kind: 'primary', blocked: obstacle(scope) }),
  );
}

/** @param {Api.Status} status @param {Route['params']} params */
export const pageMapPage = (status, params) =>
  html`<h1>System page map</h1><div class="page view stack">${body(status, params, nothing)}</div>`;
