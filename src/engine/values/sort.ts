// A stable merge sort that gives way to other fibers as it goes.

import { reserve } from '../machine/heap.ts';
import { machine, SUSPEND, spend } from '../machine/registers.ts';
import type { Steps } from '../machine/steps.ts';
import { unitAt } from './characters.ts';
import { compare } from './compare.ts';
import { type List, tabulate } from './list.ts';
import { PART } from './text.ts';
import { Float, type Value } from './value.ts';

/** Items merged between looks at the fuel. */
const BATCH = 2048;

/** The rank of each key, with the place that it had at first. Keys of unequal rank are in that order. */
interface Column {
  readonly ranks: Float64Array;
  readonly places: Uint32Array;
}

/** Below this length, making typed arrays costs more than the sorting does. */
const SHORT = 256;

/** `items` in ascending order of their `keys`. */
export function* sortedBy(keys: List, items: List): Steps<List> {
  const order = yield* orderOf(keys);
  const unsorted = yield* items.copied();
  return yield* tabulate(order.length, (i) => unsorted[order[i] as number] as Value);
}

/** The positions of `keys`, which are all numbers or all text, from that of the least to that of the greatest. */
export function* orderOf(keys: List): Steps<ArrayLike<number>> {
  const isQuick =
    keys.length < SHORT && !keys.toArray().some((key) => typeof key === 'string' && key.length > PART);
  return isQuick ? orderShort(keys.toArray()) : yield* orderLong(keys);
}

function orderShort(keys: readonly Value[]): number[] {
  spend(keys.length * 4);
  return keys.map((_, i) => i).sort((a, b) => compare(keys[a] as Value, keys[b] as Value));
}

function* orderLong(keys: List): Steps<Uint32Array> {
  const { length } = keys;
  reserve(length * 24);
  const exact = yield* keys.copied();
  let source = yield* columnOf(exact);
  let target: Column = { ranks: new Float64Array(length), places: new Uint32Array(length) };
  for (let width = 1; width < length; width *= 2) {
    const pass = new MergePass(exact, source, target, width);
    while (pass.advance()) if (spend(BATCH >> 2)) yield SUSPEND;
    [source, target] = [target, source];
  }
  return source.places;
}

function* columnOf(keys: readonly Value[]): Steps<Column> {
  const { length } = keys;
  const skipped = typeof keys[0] === 'string' ? yield* sharedPrefixLength(keys as readonly string[]) : 0;
  const column = { ranks: new Float64Array(length), places: new Uint32Array(length) };
  for (let i = 0; i < length; i++) {
    const key = keys[i];
    column.ranks[i] =
      typeof key === 'string' ? rankText(key, skipped) : key instanceof Float ? key.value : Number(key);
    column.places[i] = i;
    if (spend(2)) yield SUSPEND;
  }
  return column;
}

function* sharedPrefixLength(texts: readonly string[]): Steps<number> {
  let prefix = (texts[0] as string).slice(0, 256);
  for (let i = 1; i < texts.length && prefix !== ''; i++) {
    while (!(texts[i] as string).startsWith(prefix)) prefix = prefix.slice(0, -1);
    if (spend(2)) yield SUSPEND;
  }
  return prefix.length;
}

/** Packs as many leading ASCII characters as a double holds, which saves visiting most strings again. */
function rankText(text: string, from: number): number {
  const BEYOND_ASCII = 0x81;
  const { length } = text;
  let rank = 0;
  let digit = 0;
  for (let i = from; i < from + 7; i++) {
    if (digit !== BEYOND_ASCII) digit = i < length ? Math.min(unitAt(text, i) + 1, BEYOND_ASCII) : 0;
    rank = rank * (BEYOND_ASCII + 1) + digit;
  }
  return rank;
}

/** Merges each two neighbouring runs of `width` items, a batch at a time. */
class MergePass {
  private left = 0;
  private leftEnd = 0;
  private right = 0;
  private rightEnd = 0;
  private written = 0;

  constructor(
    private readonly keys: readonly Value[],
    private readonly source: Column,
    private readonly target: Column,
    private readonly width: number,
  ) {}

  /** False once the pass is over. */
  advance(): boolean {
    const { keys } = this;
    const { ranks, places } = this.source;
    const { ranks: mergedRanks, places: mergedPlaces } = this.target;
    const { length } = places;
    let { left, leftEnd, right, rightEnd, written } = this;
    for (let stop = Math.min(written + BATCH, length); written < stop; written++) {
      if (written === rightEnd) {
        left = written;
        leftEnd = right = Math.min(left + this.width, length);
        rightEnd = Math.min(right + this.width, length);
      }
      let fromLeft = right === rightEnd;
      if (!fromLeft && left < leftEnd) {
        const a = ranks[left] as number;
        const b = ranks[right] as number;
        if (a !== b) fromLeft = a < b;
        else {
          fromLeft =
            compare(keys[places[left] as number] as Value, keys[places[right] as number] as Value) <= 0;
          // Long texts can use up the fuel long before the batch is done.
          if (machine.fuel < 0) stop = written;
        }
      }
      const taken = fromLeft ? left++ : right++;
      mergedRanks[written] = ranks[taken] as number;
      mergedPlaces[written] = places[taken] as number;
    }
    Object.assign(this, { left, leftEnd, right, rightEnd, written });
    return written < length;
  }
}
