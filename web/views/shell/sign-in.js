import { field } from '../../components/dialog.js';
import { notice } from '../../components/feedback.js';
import { html, nothing } from '../../components/lit.js';
import { tokenInHash } from '../../lib/url.js';
import { load, session, signIn } from '../../state/api.js';
import { brand } from './masthead.js';

/** Takes a whole sign-in link as well as a token. @param {SubmitEvent} event */
function submit(event) {
  event.preventDefault();
  const text = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get('token')).trim();
  signIn(tokenInHash(text.replace(/^[^#]*/, '')) ?? text);
}

function instructions() {
  const { data, error } = load('sign-in');
  if (data?.link_only && !data.token_command)
    return html`<p class="muted">Paste the link that <code>heapwatch open</code> printed in its terminal. If that is lost, run the command again for a new link.</p>`;
  const command = data?.token_command ?? (data || error ? 'heapwatch token' : '…');
  return html`<p class="muted">Run this on the machine where heapwatch runs, as the user who started it, and paste what it prints.</p>
    <pre class="command">${command}</pre>
    ${data?.token_command ? nothing : html`<p class="footnote">If heapwatch was started with <code>--state-dir</code>, add the same option.</p>`}`;
}

export function signInPage() {
  return html`<form class="card sign-in" @submit=${submit}>
    ${brand()}
    <h1>Sign in</h1>
    ${session.refused ? html`<div role="alert">${notice('critical', 'That token was refused. The dashboard takes the admin, read or values token.')}</div>` : nothing}
    ${instructions()}
    ${field('Token', html`<input name="token" type="password" autocomplete="off" required autofocus />`)}
    <button class="button primary">Sign in</button>
  </form>`;
}
