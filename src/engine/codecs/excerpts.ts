// Cuts many short strings out of UTF-8 bytes.
//
// Slicing a string is several times cheaper than decoding one, but in V8 a slice keeps its whole parent
// alive. So the parent is a small window: whatever a program keeps of a huge input holds little else.

import { NON_ASCII } from './ascii.ts';
import { textOf } from './utf8.ts';

export const WINDOW_BYTES = 2048;

export class Excerpts {
  private window = '';
  private start = 0;

  constructor(private readonly bytes: Buffer) {}

  /** `union` is the bitwise or of the bytes in the range, which the caller has just scanned. */
  text(from: number, to: number, union: number): string {
    if (union >= NON_ASCII || to - from > WINDOW_BYTES) return textOf(this.bytes, from, to);
    if (to > this.start + this.window.length || from < this.start) {
      this.start = from;
      this.window = this.bytes.toString('latin1', from, from + WINDOW_BYTES);
    }
    return this.window.slice(from - this.start, to - this.start);
  }
}
