// The API's reference, drawn from the description that the daemon serves.
import { button } from '../components/controls.js';
import { disclosure } from '../components/disclosure.js';
import { loaded } from '../components/feedback.js';
import { badge, card } from '../components/figures.js';
import { icon } from '../components/icons.js';
import { html, nothing } from '../components/lit.js';
import { prose } from '../components/prose.js';
import { readReference } from '../lib/openapi.js';
import { QueryCache } from '../lib/query-cache.js';
import { curlCommand } from '../lib/url.js';
import { apiUrl, fetchText, load } from '../state/api.js';
import { redraw } from '../state/redraw.js';
import { copyText } from '../state/tasks.js';

const cache = new QueryCache(async (url) => {
  const yaml = await import('../vendor/js-yaml/js-yaml.js');
  return readReference(url, async (file) => yaml.load(await fetchText(file)));
}, redraw);

/** The little Markdown that the description uses: code and bold. @param {string} text */
const markdown = (text) => text.split(/\*\*([^*]+)\*\*/).map((part, i) => (i % 2 ? html`<b>${part}</b>` : prose(part)));

/** @param {string} title @param {import('../lib/openapi.js').Field[]} fields */
function fieldTable(title, fields) {
  const row = (/** @type {typeof fields[0]} */ { name, type, description }) =>
    html`<tr><th scope="row"><code>${name}</code></th><td class="muted">${type}</td><td>${markdown(description)}</td></tr>`;
  return fields.length
    ? html`<h3>${title}</h3><table class="plain fields"><tbody>${fields.map(row)}</tbody></table>`
    : nothing;
}

/** @param {import('../lib/openapi.js').Operation} operation */
function operationItem({ method, path, summary, description, parameters, body, example, answer }) {
  const command = curlCommand(apiUrl('.') + path.slice(1), method, example);
  const copy = button('Copy', () => copyText(command, 'The command is on the clipboard.'), {
    icon: 'copy',
    kind: 'quiet',
  });
  const content = html`<summary>${badge(method, method === 'GET' ? 'info' : 'warning')}<code>${path}</code><span class="muted">${summary}</span>${icon('down')}</summary>
    <div class="stack">
      <p>${markdown(description)}</p>
      <div class="command line"><code>${command}</code><div class="end">${copy}</div></div>
      ${fieldTable('Parameters', parameters)}${fieldTable('Body', body)}${fieldTable('Answer', answer)}
    </div>`;
  return disclosure(`${method} ${path}`, content, { kind: 'operation' });
}

/** @param {Awaited<ReturnType<typeof readReference>>} reference */
function sections({ description, tags, operations }) {
  const section = (/** @type {typeof tags[0]} */ { name, description: purpose }) =>
    card(name, html`<div>${operations.filter(({ tag }) => tag === name).map(operationItem)}</div>`, {
      aside: html`<span class="muted">${purpose}</span>`,
    });
  const conventions = html`${description.split('\n\n').map((paragraph) => html`<p>${markdown(paragraph)}</p>`)}
    <pre class="command">export HEAPWATCH_TOKEN=${load('sign-in').data?.link_only ? '…  # what follows token= in the link that heapwatch open printed' : '$(heapwatch token)'}</pre>`;
  return [
    card('Conventions', conventions, { aside: html`<a href="openapi.yaml">openapi.yaml</a>` }),
    tags.map(section),
  ];
}

export const apiReferencePage = () =>
  html`<h1>API reference</h1><div class="page">${loaded(cache.load(apiUrl('openapi.yaml')), sections)}</div>`;
