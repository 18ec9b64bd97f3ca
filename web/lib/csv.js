// Joins the CSV answers for the levels of a tree into one file.

/** @typedef {{text: string, branches: {index: number, tree: CsvTree}[]}} CsvTree a level, and those that open from its rows */

/** A quoted field may span lines. @param {string} text */
const recordsOf = (text) => text.match(/(?:"[^"]*"|[^"\r\n])+/g) ?? [];

/** @param {CsvTree} tree @param {number} depth @returns {string[]} */
function rowsOf({ text, branches }, depth) {
  return recordsOf(text)
    .slice(1)
    .flatMap((record, i) => {
      const branch = branches.find(({ index }) => index === i);
      return [`${depth},${record}`, ...(branch ? rowsOf(branch.tree, depth + 1) : [])];
    });
}

/** Each row is followed by its children, and a first column gives the depth. @param {CsvTree} tree */
export function joinTree(tree) {
  if (!tree.branches.length) return tree.text;
  return [`depth,${recordsOf(tree.text)[0]}`, ...rowsOf(tree, 0), ''].join('\r\n');
}
