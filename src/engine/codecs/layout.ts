// Turns fields, in the order a file gives them, into records that all share one sorted array of keys.

import { compareText } from '../../language/text-order.ts';
import type { Steps } from '../machine/steps.ts';
import { Dict } from '../values/dict.ts';
import { List } from '../values/list.ts';
import { sortedBy } from '../values/sort.ts';
import type { Value } from '../values/value.ts';

export class Layout {
  private readonly keys: readonly string[];
  /** For each key, the place of its field. */
  private readonly places: readonly number[];

  /** `order` has the places of `names`, stably sorted by name. Of fields with the same name, the last wins. */
  constructor(
    names: readonly string[],
    order = names
      .map((_, place) => place)
      .sort((a, b) => compareText(names[a] as string, names[b] as string)),
  ) {
    this.places = order.filter(
      (place, index) => index + 1 === order.length || names[order[index + 1] as number] !== names[place],
    );
    this.keys = this.places.map((place) => names[place] as string);
  }

  /** For so many names that sorting them must give way to other fibers. */
  static *ofMany(names: readonly string[]): Steps<Layout> {
    const order = yield* sortedBy(List.of(names), List.of(names.map((_, place) => place)));
    return new Layout(names, order.toArray() as number[]);
  }

  record(fields: readonly Value[], start = 0): Dict {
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
