import { fileName } from './format.js';

/** `Cache.cs:41`, or '' for a frame with no source. @param {Pick<Api.Frame, 'source_file' | 'line'>} frame */
export function sourceLocation({ source_file, line }, name = fileName) {
  return source_file ? `${name(source_file)}${line == null ? '' : `:${line}`}` : '';
}

/** Code with no symbol goes by its address, which for a native frame is within its file. @param {Api.Frame} frame */
export const functionName = (frame) => frame.function ?? frame.address ?? '(unknown)';

/** A call stack as .NET prints one, which editors turn into links. @param {Api.Frame[]} frames innermost first */
export function stackText(frames) {
  const place = (/** @type {Api.Frame} */ { function: name, module, source_file, line }) =>
    source_file ? ` in ${source_file}${line == null ? '' : `:line ${line}`}` : !name && module ? ` in ${module}` : '';
  return frames.map((frame) => `   at ${functionName(frame)}${place(frame)}`).join('\n');
}

/**
 * The frame of a native stack that a reader would look for: the innermost of the application's own methods, else of
 * the managed ones, else of those with a name.
 * @param {Api.Frame[]} frames
 * @returns {Api.Frame | undefined}
 */
export function tellingFrame(frames) {
  const named = frames.filter((frame) => frame.function);
  const managed = named.filter((frame) => frame.managed);
  return (
    managed.find((frame) => !/^(System|Microsoft|Interop)\b/.test(functionName(frame))) ??
    managed[0] ??
    named[0] ??
    frames[0]
  );
}
