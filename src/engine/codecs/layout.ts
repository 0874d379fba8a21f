// Turns fields, in the order a file gives them, into records that all share one sorted array of keys.

import { compareText } from '../values/compare.ts';
import { Dict } from '../values/dict.ts';
import type { Value } from '../values/value.ts';

export class Layout {
  private readonly keys: readonly string[];
  /** For each key, the place of its field. */
  private readonly places: readonly number[];

  /** Of fields with the same name, the last wins. */
  constructor(names: readonly string[]) {
    const nameAt = (place: number): string => names[place] as string;
    const sorted = names.map((_, place) => place).sort((a, b) => compareText(nameAt(a), nameAt(b)));
    this.places = sorted.filter((place, index) => names[sorted[index + 1] ?? -1] !== nameAt(place));
    this.keys = this.places.map(nameAt);
  }

  record(fields: readonly Value[], start: number): Dict {
    const { places } = this;
    const values = new Array<Value>(places.length);
    for (let i = 0; i < places.length; i++) values[i] = fields[start + (places[i] as number)] as Value;
    return Dict.fromSorted(this.keys, values);
  }
}

/** V8 keeps one copy of each property name, and compares two of those by address alone. */
export function interned(key: string): string {
  return Object.keys({ [key]: 0 })[0] as string;
}
