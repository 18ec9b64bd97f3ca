// One tooltip for the page. It shows the `data-tip` of whatever has the pointer or the keyboard's focus.

const DELAY_MS = 250;
const MARGIN = 8;
const tooltip = /** @type {HTMLElement} */ (document.getElementById('tooltip'));

/** @type {Element | null} */
let owner = null;
let timer = 0;

/** Puts a floating box under a rectangle, or above it where there is no room. @param {HTMLElement} box @param {DOMRect} anchor */
export function placeNear(box, anchor) {
  const { clientWidth, clientHeight } = document.documentElement;
  box.style.left = '0';
  const fitsBelow = anchor.bottom + box.offsetHeight + MARGIN < clientHeight;
  const left = anchor.left + box.offsetWidth + MARGIN < clientWidth ? anchor.left : anchor.right - box.offsetWidth;
  box.style.left = `${Math.max(MARGIN, left)}px`;
  box.style.top = `${Math.max(MARGIN, fitsBelow ? anchor.bottom + 4 : anchor.top - box.offsetHeight - 4)}px`;
}

/** @param {string} text @param {DOMRect} anchor */
export function showTip(text, anchor) {
  tooltip.textContent = text;
  tooltip.togglePopover(true);
  placeNear(tooltip, anchor);
}

export function hideTip() {
  clearTimeout(timer);
  owner?.removeAttribute('aria-describedby');
  owner = null;
  tooltip.togglePopover(false);
}

/** @param {Event} event */
function follow(event) {
  const element = event.target instanceof Element ? event.target.closest('[data-tip]') : null;
  if (element === owner) return;
  hideTip();
  const text = element?.getAttribute('data-tip');
  if (!element || !text || (event.type === 'focusin' && !element.matches(':focus-visible'))) return;
  owner = element;
  element.setAttribute('aria-describedby', tooltip.id);
  timer = setTimeout(() => element.isConnected && showTip(text, element.getBoundingClientRect()), DELAY_MS);
}

export function startTooltips() {
  for (const type of ['pointerover', 'focusin']) document.addEventListener(type, follow);
  for (const type of ['pointerdown', 'focusout', 'wheel', 'hashchange'])
    addEventListener(type, hideTip, { passive: true });
  document.addEventListener('keydown', (event) => event.key === 'Escape' && hideTip());
}

/** An anchor for a tooltip that follows the pointer. @param {MouseEvent} event */
export const besidePointer = ({ clientX, clientY }) => new DOMRect(clientX + 12, clientY - 8, 0, 20);
