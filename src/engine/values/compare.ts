// Equality of data, and the order of numbers and text.

import { compareText } from '../../language/text-order.ts';
import { fail } from '../halt.ts';
import { spend } from '../machine/registers.ts';
import { Dict } from './dict.ts';
import { List } from './list.ts';
import { describe } from './text.ts';
import { Float, type Value, Variant } from './value.ts';

export { compareText };

/** Parts shared within a value can be met exponentially often, so a long comparison skips repeats. */
const REMEMBER_AFTER = 1 << 21;

export function equal(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (typeof a !== 'object') return b instanceof Float && a === b.value;
  // Pairs still to compare. Data can nest deeper than the native stack.
  const pending: Value[] = [];
  if (!equalOnTop(a, b, pending)) return false;
  let met: Map<Value, Value> | undefined;
  for (let count = 0; pending.length > 0; count++) {
    const x = pending.pop() as Value;
    const y = pending.pop() as Value;
    if (count >= REMEMBER_AFTER && !(x instanceof Float)) {
      if (met === undefined || met.size === REMEMBER_AFTER) met = new Map();
      if (met.get(x) === y) continue;
      met.set(x, y);
    }
    if (!equalOnTop(x, y, pending)) return false;
  }
  return true;
}

function equalOnTop(a: Value, b: Value, pending: Value[]): boolean {
  // Decoded data can bring an Int and a Float together.
  if (a instanceof Float) return a.value === (b instanceof Float ? b.value : b);
  if (a instanceof Variant)
    return b instanceof Variant && a.tag === b.tag && defer(a.payload, b.payload, pending);
  if (a instanceof List) {
    return b instanceof List && a.length === b.length && deferAll(a.toArray(), b.toArray(), pending);
  }
  if (a instanceof Dict) {
    if (!(b instanceof Dict) || a.size !== b.size) return false;
    return deferAll(a.keys(), b.keys(), pending) && deferAll(a.values(), b.values(), pending);
  }
  return a instanceof Buffer && b instanceof Buffer && a.equals(b);
}

/** Settles a pair at once if it can, and otherwise leaves it for later. False means unequal. */
function defer(a: Value, b: Value, pending: Value[]): boolean {
  if (a === b) return true;
  if (typeof a !== 'object') return equal(a, b);
  pending.push(a, b);
  return true;
}

function deferAll(as: readonly Value[], bs: readonly Value[], pending: Value[]): boolean {
  if (as === bs) return true;
  spend(as.length >> 3);
  for (let i = 0; i < as.length; i++) if (!defer(as[i] as Value, bs[i] as Value, pending)) return false;
  return true;
}

/** Negative, zero or positive, for two numbers or two texts. */
export function compare(a: Value, b: Value): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  const x = a instanceof Float ? a.value : a;
  const y = b instanceof Float ? b.value : b;
  if (!isNumeric(x) || !isNumeric(y)) fail(`cannot order ${describe(a)} and ${describe(b)}`);
  return x < y ? -1 : x > y ? 1 : 0;
}

function isNumeric(value: Value): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}
