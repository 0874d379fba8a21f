// The one carrier of records and maps: persistent, and sorted by code point. A small one is two
// arrays, of which records of one shape share the first; a large one is a B-tree of small ones.

import { compareText, ordersNatively } from '../../language/text-order.ts';
import { KeyIndex } from './key-index.ts';
import type { Value } from './value.ts';

/** A node that `set` takes past this size is halved. */
const WIDTH = 16;
/** Wide records, such as a table's rows, still share their keys. */
const MAX_FLAT = 256;
/** Up to this size, testing each key for identity beats ordering them. */
const MAX_SCANNED = 12;

export class Dict {
  static readonly empty = new Dict(0, [], [], undefined);

  /** How often it has been searched, until that has earned it an index. */
  private lookups: number | KeyIndex = 0;

  private constructor(
    readonly size: number,
    /** The keys of a leaf, or the least key of each child. */
    private readonly labels: readonly string[],
    private readonly items: readonly Value[],
    private readonly children: readonly Dict[] | undefined,
  ) {}

  /** Keeps both arrays, which must never change again. `keys` ascend strictly, by `compareText`. */
  static fromSorted(keys: readonly string[], values: readonly Value[]): Dict {
    if (keys.length <= MAX_FLAT) return new Dict(keys.length, keys, values, undefined);
    let level = inGroups(keys.length, (from, to) =>
      Dict.fromSorted(keys.slice(from, to), values.slice(from, to)),
    );
    while (level.length > 1) {
      const below = level;
      level = inGroups(below.length, (from, to) => Dict.branch(below.slice(from, to)));
    }
    return level[0] as Dict;
  }

  /** Of entries with the same key, the last wins. */
  static from(entries: Iterable<readonly [string, Value]>): Dict {
    const keys: string[] = [];
    const values: Value[] = [];
    for (const [key, value] of [...entries].sort((a, b) => compareText(a[0], b[0]))) {
      if (key !== keys.at(-1)) keys.push(key);
      values[keys.length - 1] = value;
    }
    return Dict.fromSorted(keys, values);
  }

  static record(fields: Readonly<Record<string, Value>>): Dict {
    return Dict.from(Object.entries(fields));
  }

  private static branch(children: readonly Dict[]): Dict {
    const size = children.reduce((sum, child) => sum + child.size, 0);
    const labels = children.map((child) => child.labels[0] as string);
    return new Dict(size, labels, Dict.empty.items, children);
  }

  get(key: string): Value | undefined {
    const { labels } = this;
    if (this.size > MAX_SCANNED || this.children !== undefined) return this.lookUp(key);
    for (let i = 0; i < labels.length; i++) if (labels[i] === key) return this.items[i];
    return undefined;
  }

  set(key: string, value: Value): Dict {
    const root = this.inserted(key, ordersNatively(key), value);
    return root.labels.length > WIDTH && root.size > this.size ? Dict.branch(root.halves()) : root;
  }

  delete(key: string): Dict {
    const { size, labels, items, children } = this;
    const index = lastAtMost(labels, key, ordersNatively(key));
    if (index < 0) return this;
    if (!children) {
      if (labels[index] !== key) return this;
      return new Dict(size - 1, labels.toSpliced(index, 1), items.toSpliced(index, 1), undefined);
    }
    // Nodes may run thin: the height stays within what the largest earlier version needed.
    const child = (children[index] as Dict).delete(key);
    const kept = child.size > 0 ? replaced(children, index, child) : children.toSpliced(index, 1);
    return kept.length === 1 ? (kept[0] as Dict) : Dict.branch(kept);
  }

  keys(): readonly string[] {
    return this.children ? this.collect((leaf) => leaf.labels) : this.labels;
  }

  values(): readonly Value[] {
    return this.children ? this.collect((leaf) => leaf.items) : this.items;
  }

  /** The entries in order, as maps of at most `size` each, or else whole leaves. */
  *parts(size: number): Generator<Dict> {
    if (this.size <= size || !this.children) yield this;
    else for (const child of this.children) yield* child.parts(size);
  }

  private lookUp(key: string): Value | undefined {
    const { lookups } = this;
    if (typeof lookups !== 'number') {
      if (lookups.covers(key)) return lookups.get(key);
    } else this.lookups = KeyIndex.isWorthMaking(this.size, lookups) ? new KeyIndex(this) : lookups + 1;
    const copy = this.children ? standalone(key) : key;
    return this.search(copy, ordersNatively(copy));
  }

  private search(key: string, native: boolean): Value | undefined {
    const index = lastAtMost(this.labels, key, native);
    if (index < 0) return undefined;
    if (this.children) return this.children[index]?.search(key, native);
    return this.labels[index] === key ? this.items[index] : undefined;
  }

  /** The result may be too wide, which its parent mends. */
  private inserted(key: string, native: boolean, value: Value): Dict {
    const { size, labels, items, children } = this;
    const found = lastAtMost(labels, key, native);
    if (!children) {
      if (found >= 0 && labels[found] === key)
        return new Dict(size, labels, replaced(items, found, value), undefined);
      const at = found + 1;
      return new Dict(size + 1, labels.toSpliced(at, 0, key), items.toSpliced(at, 0, value), undefined);
    }
    const index = Math.max(found, 0);
    const before = children[index] as Dict;
    const after = before.inserted(key, native, value);
    if (after.labels.length > WIDTH) return Dict.branch(children.toSpliced(index, 1, ...after.halves()));
    const least = found < 0 ? replaced(labels, 0, key) : labels;
    return new Dict(size + after.size - before.size, least, items, replaced(children, index, after));
  }

  private halves(): Dict[] {
    const { labels, items, children } = this;
    const part = (from: number, to: number): Dict =>
      children
        ? Dict.branch(children.slice(from, to))
        : Dict.fromSorted(labels.slice(from, to), items.slice(from, to));
    return [part(0, labels.length >> 1), part(labels.length >> 1, labels.length)];
  }

  private collect<T>(column: (leaf: Dict) => readonly T[]): T[] {
    const all = new Array<T>(this.size);
    let count = 0;
    const visit = (node: Dict): void => {
      if (node.children) node.children.forEach(visit);
      else for (const item of column(node)) all[count++] = item;
    };
    visit(this);
    return all;
  }
}

/** The index of the last of `sorted` that is not after `key`, or -1. */
function lastAtMost(sorted: readonly string[], key: string, native: boolean): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    const label = sorted[middle] as string;
    if (native ? label <= key : compareText(label, key) <= 0) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * V8 keeps a piece of 13 units or more as a view of the text that it was cut from. That keeps all the text alive,
 * and takes five times as long to compare. Joining two pieces makes a copy.
 */
export function standalone(key: string): string {
  return key.length < 13 || key.length > 1024 ? key : key.slice(0, 1) + key.slice(1);
}

/** Several times quicker than `Array.prototype.with`. */
function replaced<T>(items: readonly T[], index: number, item: T): T[] {
  const copy = items.slice();
  copy[index] = item;
  return copy;
}

function inGroups(count: number, group: (from: number, to: number) => Dict): Dict[] {
  return Array.from({ length: Math.ceil(count / WIDTH) }, (_, i) => group(i * WIDTH, (i + 1) * WIDTH));
}
