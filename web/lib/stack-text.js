import { fileName } from './format.js';

/** `Cache.cs:41`, or '' for a frame with no source. @param {Pick<Api.Frame, 'source_file' | 'line'>} frame */
export function sourceLocation({ source_file, line }, name = fileName) {
  return source_file ? `${name(source_file)}${line == null ? '' : `:${line}`}` : '';
}

/** A call stack as .NET prints one, which editors turn into links. @param {Api.Frame[]} frames innermost first */
export function stackText(frames) {
  const place = (/** @type {Api.Frame} */ { source_file, line }) =>
    source_file ? ` in ${source_file}${line == null ? '' : `:line ${line}`}` : '';
  return frames.map((frame) => `   at ${frame.function ?? '(unknown)'}${place(frame)}`).join('\n');
}

/** The frame that a reader would look for: the innermost with source, else the innermost managed one. @param {Api.Frame[]} frames @returns {Api.Frame | undefined} */
export const tellingFrame = (frames) =>
  frames.find((frame) => frame.source_file) ?? frames.find((frame) => frame.managed) ?? frames[0];
