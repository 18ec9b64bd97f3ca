// The symbols of the system page map, and the geometry of its picture.

/** Each has the colour of the category that it mostly belongs to. */
export const PAGE_SYMBOLS = [
  ['H', 'gen2', 'Heap', 'A malloc, GC or loader heap.'],
  ['S', 'stack', 'Stack', 'A thread’s stack.'],
  ['C', 'image', 'Code', 'Executable, and backed by a file.'],
  ['c', 'frozen', 'Code in RAM', 'Executable, and only in RAM: jitted code.'],
  ['R', 'mapped_file', 'Read-only', 'Read-only, and backed by a file.'],
  ['r', 'gen0', 'Read-only in RAM', 'Read-only, and only in RAM.'],
  ['E', 'profiler_heap', 'Program data', 'Writable, in the executable.'],
  ['D', 'heap', 'Library data', 'Writable, in a library or an assembly.'],
  ['p', 'shareable', 'File cache', 'Page cache behind a writable file mapping.'],
  ['W', 'loh', 'Writable', 'Any other writable page.'],
  ['P', 'poh', 'Device', 'Device memory.'],
  ['d', 'garbage', 'Duplicate', 'A physical page that was listed earlier in this report.'],
  ['-', 'absent', 'Not in RAM', 'Mapped, with no page of its own.'],
].map(([symbol, colour, label, meaning]) => ({ symbol, colour, label, meaning }));

export const LINE_BYTES = 65536;

/** The lines of the report run left to right, as many to a row as fit. */
export class PageGrid {
  /** @param {number} width in pixels @param {number} cell a page's side in pixels @param {number} pagesPerLine */
  constructor(width, cell, pagesPerLine) {
    this.cell = cell;
    this.lineWidth = cell * pagesPerLine;
    this.linesPerRow = Math.max(1, Math.floor(width / this.lineWidth));
  }

  /** @param {number} lines */
  height(lines) {
    return Math.ceil(lines / this.linesPerRow) * this.cell;
  }

  /** The top left corner of a line. @param {number} line */
  corner(line) {
    return { x: (line % this.linesPerRow) * this.lineWidth, y: Math.floor(line / this.linesPerRow) * this.cell };
  }

  /** The page at a point, or null in the margin. @param {number} x @param {number} y */
  pageAt(x, y) {
    const column = Math.floor(x / this.lineWidth);
    if (x < 0 || column >= this.linesPerRow) return null;
    return {
      line: Math.floor(y / this.cell) * this.linesPerRow + column,
      page: Math.floor((x % this.lineWidth) / this.cell),
    };
  }
}

/** @param {string} base @param {number} offset */
export const addressPlus = (base, offset) => `0x${(BigInt(base) + BigInt(offset)).toString(16)}`;
