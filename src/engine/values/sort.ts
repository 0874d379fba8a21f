// A stable merge sort that gives way to other fibers as it goes.

import { reserve } from '../machine/heap.ts';
import { SUSPEND, spend } from '../machine/registers.ts';
import type { Steps } from '../machine/steps.ts';
import { compare } from './compare.ts';
import { allocate, List } from './list.ts';
import { Float, type Value } from './value.ts';

/** Items merged between looks at the fuel. */
const BATCH = 2048;

/** Keys, with the place that each had at first. */
interface Column {
  readonly keys: Value[] | Float64Array;
  readonly places: Uint32Array;
}

/** Below this length, making typed arrays costs more than the sorting does. */
const SHORT = 256;

/** `items` in ascending order of their `keys`, which are all numbers or all text. */
export function* sortedBy(keys: List, items: List): Steps<List> {
  const { length } = keys;
  const places = length < SHORT ? orderShort(keys.toArray()) : yield* orderLong(keys);
  const unsorted = items.toArray();
  const sorted = allocate(length);
  for (let i = 0; i < length; i++) {
    sorted[i] = unsorted[places[i] as number] as Value;
    if (spend(1)) yield SUSPEND;
  }
  return List.of(sorted);
}

function orderShort(keys: readonly Value[]): number[] {
  spend(keys.length * 4);
  return keys.map((_, i) => i).sort((a, b) => compare(keys[a] as Value, keys[b] as Value));
}

function* orderLong(keys: List): Steps<Uint32Array> {
  const { length } = keys;
  reserve(length * 24);
  let source = yield* columnOf(keys);
  let target: Column = { keys: source.keys.slice(), places: new Uint32Array(length) };
  for (let width = 1; width < length; width *= 2) {
    const pass = new MergePass(source, target, width);
    while (pass.advance()) if (spend(BATCH >> 2)) yield SUSPEND;
    [source, target] = [target, source];
  }
  return source.places;
}

/** Numbers are unboxed where a double holds them all. */
function* columnOf(keys: List): Steps<Column> {
  const places = new Uint32Array(keys.length);
  const doubles = new Float64Array(keys.length);
  let numeric = true;
  let i = 0;
  for (const key of keys) {
    if (typeof key === 'number') doubles[i] = key;
    else if (key instanceof Float) doubles[i] = key.value;
    else numeric = false;
    places[i] = i++;
    if (spend(1)) yield SUSPEND;
  }
  return { keys: numeric ? doubles : keys.toArray().slice(), places };
}

/** Merges each two neighbouring runs of `width` items, a batch at a time. */
class MergePass {
  private left = 0;
  private leftEnd = 0;
  private right = 0;
  private rightEnd = 0;
  private written = 0;

  constructor(
    private readonly source: Column,
    private readonly target: Column,
    private readonly width: number,
  ) {}

  /** False once the pass is over. */
  advance(): boolean {
    const { keys, places } = this.source;
    const { keys: mergedKeys, places: mergedPlaces } = this.target;
    const { length } = places;
    let { left, leftEnd, right, rightEnd, written } = this;
    for (const stop = Math.min(written + BATCH, length); written < stop; written++) {
      if (written === rightEnd) {
        left = written;
        leftEnd = right = Math.min(left + this.width, length);
        rightEnd = Math.min(right + this.width, length);
      }
      const fromLeft =
        right === rightEnd || (left < leftEnd && compare(keys[left] as Value, keys[right] as Value) <= 0);
      const taken = fromLeft ? left++ : right++;
      mergedKeys[written] = keys[taken] as Value;
      mergedPlaces[written] = places[taken] as number;
    }
    Object.assign(this, { left, leftEnd, right, rightEnd, written });
    return written < length;
  }
}
