import { joinTree } from '../lib/csv.js';
import { withParams } from '../lib/url.js';
import { download, fetchText, saveFile } from '../state/api.js';
import { runTask } from '../state/tasks.js';
import { button } from './controls.js';

/** @typedef {{index: number, source: string, limit: number, branches: Branch[]}} Branch the list that a row is opened into */

/** @param {string} source */
const asCsv = (source) => withParams(source, { format: 'csv' });

/** @param {string} source @param {Branch[]} opened @returns {Promise<import('../lib/csv.js').CsvTree>} */
async function fetchTree(source, opened) {
  const branches = [];
  for (const branch of opened)
    branches.push({ index: branch.index, tree: await fetchTree(branch.source, branch.branches) });
  return { text: await fetchText(asCsv(source)), branches };
}

/** @param {string} source a path of the API @param {string} name for the file @param {string} [label] @param {() => Branch[]} [opened] */
export function csvButton(source, name, label = 'Save as CSV', opened = () => []) {
  const file = `${name.toLowerCase().replaceAll(' ', '-')}.csv`;
  const save = async () => {
    const branches = opened();
    if (branches.length) saveFile(new Blob([joinTree(await fetchTree(source, branches))]), file);
    else await download(asCsv(source), file);
  };
  return button(label, () => runTask('Save CSV', save), { icon: 'download', kind: 'quiet', iconOnly: true });
}
