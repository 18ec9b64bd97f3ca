// Every page of the dashboard, in the order of the tabs.
import { allocationsView } from './allocations/allocations.js';
import { apiReferencePage } from './api-reference.js';
import { assembliesView } from './assemblies.js';
import { classesView } from './classes.js';
import { lohView } from './loh.js';
import { memoryView } from './memory/memory.js';
import { pageMapPage, pageMapView } from './page-map/page-map.js';
import { processView } from './process.js';
import { classView } from './retention/class.js';
import { compareView } from './retention/compare.js';
import { dominatorsView } from './retention/dominators.js';
import { objectView } from './retention/object.js';
import { asyncView } from './runtime/async.js';
import { gcView } from './runtime/gc.js';
import { threadsView } from './runtime/threads.js';
import { wasteView } from './runtime/waste.js';
import { snapshotsView } from './snapshots.js';
import { summaryView } from './summary/summary.js';
import { targetsPage } from './targets.js';
import { unmanagedView } from './unmanaged.js';

/** @type {{name: string, label: string, purpose: string, draw: (status: Api.Status, params: Route['params']) => unknown}[]} */
export const HOST_PAGES = [
  { name: '', label: 'Targets', purpose: 'The processes that are watched, and those that could be', draw: targetsPage },
  { name: 'page-map', label: 'System page map', purpose: 'What every page of memory is used for', draw: pageMapPage },
  { name: 'api', label: 'API reference', purpose: 'Every route, with a curl command', draw: apiReferencePage },
];

/** The tabs, from the first question to the last. @type {{label: string, views: View[]}[]} */
export const TAB_GROUPS = [
  {
    label: 'Start here',
    views: [
      { name: 'summary', label: 'Summary', needs: 'snapshot', draw: summaryView },
      { name: 'summary/loh', needs: 'heap', draw: lohView },
      { name: 'memory', label: 'Memory', needs: 'snapshot', draw: memoryView },
    ],
  },
  {
    label: '.NET objects',
    views: [
      { name: 'classes', label: 'Classes', needs: 'heap', draw: classesView },
      { name: 'classes/class', needs: 'graph', draw: classView },
      { name: 'classes/object', needs: 'graph', draw: objectView },
      { name: 'compare', label: 'Compare', needs: 'heap', draw: compareView },
      { name: 'retention', label: 'Retention', needs: 'graph', draw: dominatorsView },
      { name: 'waste', label: 'Waste', needs: 'heap', draw: wasteView },
      { name: 'allocations', label: 'Allocations', needs: 'heap', draw: allocationsView },
    ],
  },
  {
    label: 'Runtime',
    views: [
      { name: 'async', label: 'Async', needs: 'graph', draw: asyncView },
      { name: 'threads', label: 'Threads', needs: 'heap', draw: threadsView },
      { name: 'gc', label: 'GC', needs: 'snapshot', draw: gcView },
      { name: 'assemblies', label: 'Assemblies', needs: 'heap', draw: assembliesView },
    ],
  },
  {
    label: 'Native memory',
    views: [
      { name: 'unmanaged', label: 'Unmanaged', needs: 'snapshot', draw: unmanagedView },
      { name: 'page-map', label: 'Page map', needs: 'target', draw: pageMapView },
    ],
  },
  {
    label: 'Manage',
    views: [
      { name: 'snapshots', label: 'Snapshots', needs: 'target', draw: snapshotsView },
      { name: 'process', label: 'Process', needs: 'target', draw: processView },
    ],
  },
];

export const TARGET_VIEWS = TAB_GROUPS.flatMap(({ views }) => views);
