// Cuts many short strings out of UTF-8 bytes.
//
// Slicing a string is several times cheaper than decoding one, but V8 copies only a short slice: a longer
// one keeps its whole parent alive. So short strings are sliced from a decoded window, and the rest decoded.

import { NON_ASCII } from './ascii.ts';
import { textOf } from './utf8.ts';

const WINDOW_BYTES = 4096;
const LONGEST_COPIED_SLICE = 12;

export class Excerpts {
  private window = '';
  private start = 0;

  constructor(private readonly bytes: Buffer) {}

  /** `union` is the bitwise or of the bytes in the range, which the caller has just scanned. */
  text(from: number, to: number, union: number): string {
    if (union >= NON_ASCII || to - from > WINDOW_BYTES) return textOf(this.bytes, from, to);
    if (to - from > LONGEST_COPIED_SLICE) return this.bytes.toString('latin1', from, to);
    if (to > this.start + this.window.length || from < this.start) {
      this.start = from;
      this.window = this.bytes.toString('latin1', from, from + WINDOW_BYTES);
    }
    return this.window.slice(from - this.start, to - this.start);
  }
}
