import { withParams } from '../lib/url.js';
import { download } from '../state/api.js';
import { runTask } from '../state/tasks.js';
import { button } from './controls.js';

/** @param {string} source a path of the API @param {string} name for the file @param {string} [label] */
export function csvButton(source, name, label = 'Save as CSV') {
  const file = `${name.toLowerCase().replaceAll(' ', '-')}.csv`;
  const save = () => runTask('Save CSV', () => download(withParams(source, { format: 'csv' }), file));
  return button(label, save, { icon: 'download', kind: 'quiet', iconOnly: true });
}
