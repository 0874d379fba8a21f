// Output as text for a model: well-formed Unicode within a cap, which is met by cutting the middle.

import { wholeCharacters } from '../client/output.ts';

export interface Excerpt {
  readonly head: string;
  /** Bytes between the head and the tail. With none, the head is the whole. */
  readonly omitted: number;
  readonly tail: string;
}

const NEWLINE = 0x0a;

/** `total` is how much was written, if `bytes` has lost its middle already. */
export function excerpt(bytes: Buffer, capBytes: number, total = bytes.length): Excerpt {
  if (bytes.length <= capBytes) return { head: bytes.toString(), omitted: 0, tail: '' };
  const half = Math.floor(capBytes / 2);
  const head = endOnBoundary(bytes.subarray(0, half));
  const tail = startOnBoundary(bytes.subarray(bytes.length - half));
  return { head: head.toString(), omitted: total - head.length - tail.length, tail: tail.toString() };
}

/** Ends with a line if that costs at most a quarter, and else with a character. */
function endOnBoundary(bytes: Buffer): Buffer {
  const lineEnd = bytes.lastIndexOf(NEWLINE) + 1;
  return bytes.subarray(0, lineEnd >= bytes.length * 0.75 ? lineEnd : wholeCharacters(bytes));
}

function startOnBoundary(bytes: Buffer): Buffer {
  const lineStart = bytes.indexOf(NEWLINE) + 1;
  if (lineStart > 0 && lineStart <= bytes.length * 0.25) return bytes.subarray(lineStart);
  let start = 0;
  while (start < 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
  return bytes.subarray(start);
}

export function hasBeenCut(text: string): boolean {
  return /^\[… \d+ bytes cut.* …\]$/m.test(text);
}

/** `note` says where the rest can be had. */
export function excerptText({ head, omitted, tail }: Excerpt, note = ''): string {
  if (omitted === 0) return head;
  return `${head}${head.endsWith('\n') ? '' : '\n'}[… ${omitted} bytes cut${note && `; ${note}`} …]\n${tail}`;
}
