// Every page of the dashboard, in the order of the tabs.
import { apiReferencePage } from './api-reference.js';
import { assembliesView } from './assemblies.js';
import { classesView } from './classes.js';
import { lohView } from './loh.js';
import { processView } from './process.js';
import { snapshotsView } from './snapshots.js';
import { summaryView } from './summary/summary.js';
import { targetsPage } from './targets.js';

/** @type {{name: string, label: string, purpose: string, draw: (status: Api.Status, params: Route['params']) => unknown}[]} */
export const HOST_PAGES = [
  { name: '', label: 'Targets', purpose: 'The processes that are watched, and those that could be', draw: targetsPage },
  { name: 'api', label: 'API reference', purpose: 'Every route, with a curl command', draw: apiReferencePage },
];

/** @type {View[]} */
export const TARGET_VIEWS = [
  { name: 'summary', label: 'Summary', needs: 'snapshot', draw: summaryView },
  { name: 'summary/loh', needs: 'heap', draw: lohView },
  { name: 'classes', label: 'Classes', needs: 'heap', draw: classesView },
  { name: 'assemblies', label: 'Assemblies', needs: 'heap', draw: assembliesView },
  { name: 'snapshots', label: 'Snapshots', needs: 'target', draw: snapshotsView },
  { name: 'process', label: 'Process', needs: 'target', draw: processView },
];
