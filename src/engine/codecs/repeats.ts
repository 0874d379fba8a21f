// Real data repeats itself: statuses, countries, small lists of tags. Values never change, so those that
// are written the same way can be one value, which spares the collector most of its work on a large input.

import type { Value } from '../values/value.ts';

const SLOTS = 2048;
const MAX_LENGTH = 96;
const MIN_INPUT = 16 * 1024;
const MAX_CREDIT = 1000;

/** A field or column. It runs out of credit, and is looked up no more, if its values prove to be distinct. */
export class Column {
  credit = MAX_CREDIT;
}

export class Repeats {
  private readonly starts = new Uint32Array(SLOTS);
  private readonly lengths = new Uint8Array(SLOTS);
  private readonly values = new Array<Value>(SLOTS).fill(null);

  private constructor(private readonly bytes: Buffer) {}

  /** A small input would not repay the table. */
  static in(bytes: Buffer): Repeats | undefined {
    return bytes.length < MIN_INPUT ? undefined : new Repeats(bytes);
  }

  /** `value` was read from this range of the input. Gives an earlier value with the same text, if it can. */
  share<Read extends Value>(column: Column, from: number, to: number, value: Read): Read {
    const length = to - from;
    if (column.credit === 0 || length > MAX_LENGTH || length === 0) return value;
    const { bytes } = this;
    let hash = 0;
    for (let at = from; at < to; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) | 0;
    const slot = hash & (SLOTS - 1);
    if (this.lengths[slot] === length) {
      const start = this.starts[slot] as number;
      let same = 0;
      while (same < length && bytes[start + same] === bytes[from + same]) same++;
      if (same === length) {
        if (column.credit < MAX_CREDIT) column.credit++;
        return this.values[slot] as Read;
      }
    }
    column.credit--;
    this.starts[slot] = from;
    this.lengths[slot] = length;
    this.values[slot] = value;
    return value;
  }
}
