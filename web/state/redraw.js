// The page is a function of the state. Whatever changes the state calls redraw().

let draw = () => {};
let scheduled = false;

/** @param {() => void} drawPage */
export function onRedraw(drawPage) {
  draw = drawPage;
}

export function redraw() {
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    draw();
  });
}
