// Lays out a tree as rows of cells, each as wide as its value. It serves the dominator tree and the flame graph.

/**
 * @template Node
 * @typedef {object} Tree
 * @property {(parent: Node | null) => Node[] | undefined} children largest first; undefined while they load
 * @property {(node: Node) => string} id
 * @property {(node: Node) => number} value
 * @property {number} total the value of the whole
 */

/**
 * @template Node
 * @typedef {object} Cell
 * @property {Node | null} node null is the whole
 * @property {string[]} trail the ids down to it, which zoom in on it
 * @property {number} left from 0 to 1
 * @property {number} width
 * @property {boolean} above it is an ancestor of the node in focus
 */

/**
 * The node at the end of `trail` and its ancestors fill the width. A trail that leads nowhere ends where it can.
 * @template Node
 * @param {Tree<Node>} tree
 * @param {string[]} trail
 * @param {{depth: number, draw: number, open: number}} limits levels below the focus, and the least width to draw a cell and to look into it
 * @returns {Cell<Node>[]}
 */
export function layOutIcicle(tree, trail, limits) {
  /** @type {Cell<Node>} */
  let focus = { node: null, trail: [], left: 0, width: 1, above: false };
  const cells = [focus];
  for (const id of trail) {
    const node = tree.children(focus.node)?.find((child) => tree.id(child) === id);
    if (node === undefined) break;
    focus.above = true;
    focus = { ...focus, node, trail: [...focus.trail, id], above: false };
    cells.push(focus);
  }
  const whole = focus.node === null ? tree.total : tree.value(focus.node);

  /** @param {Cell<Node>} parent @param {number} depth */
  function addChildren(parent, depth) {
    if (depth === limits.depth || parent.width < limits.open) return;
    let { left } = parent;
    for (const node of tree.children(parent.node) ?? []) {
      const width = tree.value(node) / whole;
      if (!(width >= limits.draw)) break;
      const cell = { node, trail: [...parent.trail, tree.id(node)], left, width, above: false };
      cells.push(cell);
      addChildren(cell, depth + 1);
      left += width;
    }
  }
  addChildren(focus, 0);
  return cells;
}

/** The flame graph's flat list as a tree of indexes. @param {Api.FlameNode[]} nodes @param {'bytes' | 'count'} measure @returns {Tree<number>} */
export function flameTree(nodes, measure) {
  /** @type {Map<number | null, number[]>} */
  const children = new Map();
  nodes.forEach(({ parent }, index) => (children.get(parent) ?? children.set(parent, []).get(parent))?.push(index));
  const value = (/** @type {number} */ index) => nodes[index][measure];
  for (const siblings of children.values()) siblings.sort((a, b) => value(b) - value(a));
  const total = (children.get(null) ?? []).reduce((sum, index) => sum + value(index), 0);
  return { children: (parent) => children.get(parent) ?? [], id: String, value, total };
}

/** The value under the frames that match, counting each allocation once. @param {Tree<number>} tree @param {(index: number) => boolean} matches */
export function matchedValue(tree, matches) {
  let sum = 0;
  const pending = [...(tree.children(null) ?? [])];
  for (let index = pending.pop(); index !== undefined; index = pending.pop()) {
    if (matches(index)) sum += tree.value(index);
    else pending.push(...(tree.children(index) ?? []));
  }
  return sum;
}
