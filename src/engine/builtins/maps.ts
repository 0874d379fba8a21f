// Standard names on maps. Combining a large map with a small one costs only what the small one holds.

import { compareText } from '../../language/text-order.ts';
import { reserve } from '../machine/heap.ts';
import { type Step, SUSPEND, spend, spendOn } from '../machine/registers.ts';
import { runSteps, type Steps } from '../machine/steps.ts';
import { Dict } from '../values/dict.ts';
import { List, tabulate } from '../values/list.ts';
import type { Value } from '../values/value.ts';
import type { BuiltinDefinition } from './define.ts';

/** One edit of a map costs about as much as this many steps of a merge. */
const EDIT_COST = 16;

function dwarfs(large: Dict, small: Dict): boolean {
  return large.size > small.size * EDIT_COST;
}

function* edit(
  start: Dict,
  changes: Dict,
  change: (dict: Dict, key: string, value: Value) => Dict,
): Steps<Dict> {
  const values = changes.values();
  let result = start;
  let index = 0;
  for (const key of changes.keys()) {
    spendOn(key);
    result = change(result, key, values[index++] as Value);
    if (spend(EDIT_COST)) yield SUSPEND;
  }
  return result;
}

type Entry = Value | undefined;

/** Visits every key of either map, and keeps it if `choose` gives it a value. */
function* merge(m: Dict, n: Dict, choose: (inM: Entry, inN: Entry) => Entry): Steps<Dict> {
  const [mKeys, mValues, nKeys, nValues] = [m.keys(), m.values(), n.keys(), n.values()];
  const keys: string[] = [];
  const values: Value[] = [];
  for (let i = 0, j = 0; i < m.size || j < n.size; ) {
    const order = i === m.size ? 1 : j === n.size ? -1 : compareText(mKeys[i] as string, nKeys[j] as string);
    const key = (order <= 0 ? mKeys[i] : nKeys[j]) as string;
    spendOn(key);
    const value = choose(order <= 0 ? mValues[i++] : undefined, order >= 0 ? nValues[j++] : undefined);
    if (value !== undefined) {
      keys.push(key);
      values.push(value);
    }
    if (spend(2)) yield SUSPEND;
  }
  return Dict.fromSorted(keys, values);
}

function withEntry(dict: Dict, key: string, value: Entry): Dict {
  return value === undefined ? dict : dict.set(key, value);
}

/** The entries of `small` that `large` has a key for, or else those that it has none for. */
function select(small: Dict, large: Dict, shared: boolean): Steps<Dict> {
  return edit(small, small, (kept, key) =>
    (large.get(key) !== undefined) === shared ? kept : kept.delete(key),
  );
}

export function union(m: Dict, n: Dict): Steps<Dict> {
  if (dwarfs(m, n)) return edit(m, n, withEntry);
  if (dwarfs(n, m))
    return edit(n, m, (all, key, value) => (n.get(key) === undefined ? all.set(key, value) : all));
  return merge(m, n, (inM, inN) => (inN === undefined ? inM : inN));
}

function intersection(m: Dict, n: Dict): Steps<Dict> {
  if (dwarfs(m, n)) return edit(Dict.empty, n, (shared, key) => withEntry(shared, key, m.get(key)));
  if (dwarfs(n, m)) return select(m, n, true);
  return merge(m, n, (inM, inN) => (inN === undefined ? undefined : inM));
}

function difference(m: Dict, n: Dict): Steps<Dict> {
  if (dwarfs(m, n)) return edit(m, n, (rest, key) => rest.delete(key));
  if (dwarfs(n, m)) return select(m, n, false);
  return merge(m, n, (inM, inN) => (inN === undefined ? inM : undefined));
}

/** How much of a large map is listed between pauses. */
const PART_SIZE = 1 << 16;

function listOf(m: Dict, column: 'keys' | 'values'): Step {
  if (m.size > PART_SIZE) return runSteps(listInParts(m, column));
  spend(m.size >> 3);
  return List.of(m[column]());
}

function* listInParts(m: Dict, column: 'keys' | 'values'): Steps<List> {
  reserve(m.size * 8);
  let all = List.empty;
  for (const part of m.parts(PART_SIZE)) {
    all = all.concat(List.of(part[column]()));
    if (spend(part.size >> 3)) yield SUSPEND;
  }
  return all;
}

function entryOf(m: Dict, key: string): Entry {
  spendOn(key);
  return m.get(key);
}

export const mapBuiltins: BuiltinDefinition[] = [
  {
    usage: 'keys m',
    type: 'Map a -> [String]',
    help: "List a map's keys, sorted.",
    run: (m: Dict) => listOf(m, 'keys'),
  },
  {
    usage: 'values m',
    type: 'Map a -> [a]',
    help: "List a map's values, in the order of their keys.",
    run: (m: Dict) => listOf(m, 'values'),
  },
  {
    usage: 'entries m',
    type: 'Map String -> [[String]]',
    help: 'List a map as `[key, value]` pairs, sorted by key. A pair is a list, so the values must be text.',
    *steps(m: Dict) {
      const keys = (yield listOf(m, 'keys')) as List;
      const values = (yield listOf(m, 'values')) as List;
      return yield* tabulate(m.size, (i) => List.of([keys.at(i), values.at(i)]));
    },
  },
  {
    usage: 'has m key',
    type: 'Map a -> String -> Bool',
    help: 'Tell whether a map has a key.',
    run: (m: Dict, key: string) => entryOf(m, key) !== undefined,
  },
  {
    usage: 'get m key default',
    type: 'Map a -> String -> a -> a',
    help: 'Give the value under a key, or the default if the map lacks that key.',
    prelude: true,
    run(m: Dict, key: string, fallback: Value) {
      const value = entryOf(m, key);
      return value === undefined ? fallback : value;
    },
  },
  {
    usage: 'union m n',
    type: 'Map a -> Map a -> Map a',
    help: 'Combine two maps. Where both have a key, the second one supplies the value.',
    steps: union,
  },
  {
    usage: 'intersection m n',
    type: 'Map a -> Map b -> Map a',
    help: 'Keep the entries of the first map whose keys the second also has.',
    steps: intersection,
  },
  {
    usage: 'difference m n',
    type: 'Map a -> Map b -> Map a',
    help: 'Keep the entries of the first map whose keys the second lacks.',
    steps: difference,
  },
];
