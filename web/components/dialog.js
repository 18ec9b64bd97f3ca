import { html, render } from './lit.js';

/**
 * Asks before an action that has a cost, or for its settings.
 * @param {string} title
 * @param {unknown} body text, and any form fields
 * @param {string} action the confirming button's label
 * @returns {Promise<Record<string, string> | null>} the fields by name, or null if the user declined
 */
export function ask(title, body, action) {
  const dialog = document.body.appendChild(document.createElement('dialog'));
  dialog.setAttribute('aria-label', title);
  render(
    html`<form method="dialog">
      <h2>${title}</h2>
      ${body}
      <footer>
        <button type="button" class="button" @click=${() => dialog.close()}>Cancel</button>
        <button class="button primary" value="confirmed">${action}</button>
      </footer>
    </form>`,
    dialog,
  );
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      const fields = [...new FormData(/** @type {HTMLFormElement} */ (dialog.querySelector('form')))];
      dialog.remove();
      resolve(dialog.returnValue ? Object.fromEntries(fields.map(([name, value]) => [name, String(value)])) : null);
    });
  });
}

/** @param {string} label @param {unknown} control */
export const field = (label, control) => html`<label class="field"><span>${label}</span>${control}</label>`;
