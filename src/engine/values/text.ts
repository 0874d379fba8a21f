// Values as text: the conversion that `str` and `echo` share, and what messages call each kind.

import { Block } from '../machine/block.ts';
import { reserveText } from '../machine/heap.ts';
import { spend } from '../machine/registers.ts';
import { Dict } from './dict.ts';
import { List } from './list.ts';
import { Float, Handle, type Value, Variant } from './value.ts';

export function toText(value: Value): string {
  if (typeof value === 'string') return value;
  if (typeof value !== 'object') return String(value);
  if (value === null) return '()';
  if (value instanceof Float) return floatText(value.value);
  if (value instanceof Block) return blockText(value);
  if (value instanceof Handle) return `<handle ${value.title}>`;
  if (isNested(value)) return nestedText(value);
  reserveText(value.length);
  return value.toString();
}

/** The shortest numeral that reads back as this Float. */
export function floatText(value: number): string {
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e-5 && size < 1e16) return Number.isInteger(value) ? `${value}.0` : String(value);
  const [digits = '', exponent] = value.toExponential().split('e');
  return `${digits}${digits.includes('.') ? '' : '.0'}e${Number(exponent)}`;
}

function blockText({ origin, arity, supplied }: Block): string {
  if (origin.kind === 'builtin') {
    return `<native ${origin.name}${supplied > 0 ? `, ${supplied} of ${supplied + arity} arguments` : ''}>`;
  }
  const params = origin.params.slice(supplied);
  return params.length > 0 ? `<|${params.join(' ')}| block>` : '<block>';
}

function isNested(value: Value): value is List | Dict | Variant {
  return value instanceof List || value instanceof Dict || value instanceof Variant;
}

interface OpenCollection {
  readonly keys: readonly string[] | undefined;
  readonly items: readonly Value[];
  next: number;
}

/** Iterative, since data can nest deeper than the native stack. */
function nestedText(root: Value): string {
  const open: OpenCollection[] = [];
  let text = '';
  let reserved = 1 << 20;
  const write = (piece: string): void => {
    if (text.length + piece.length > reserved) {
      reserved = text.length + piece.length + (1 << 20);
      reserveText(reserved);
    }
    text += piece;
  };
  for (let value = root; ; ) {
    while (value instanceof Variant && value.payload !== null) {
      write(`\`${value.tag} `);
      value = value.payload;
    }
    if (value instanceof Variant) write(`\`${value.tag}`);
    else if (value instanceof List) {
      write('[');
      open.push({ keys: undefined, items: value.toArray(), next: 0 });
    } else if (value instanceof Dict) {
      write(value.size === 0 ? '[:' : '[');
      open.push({ keys: value.keys(), items: value.values(), next: 0 });
    } else write(toText(value));

    let top = open.at(-1);
    while (top && top.next === top.items.length) {
      write(']');
      open.pop();
      top = open.at(-1);
    }
    if (!top) break;
    if (top.next > 0) write(', ');
    if (top.keys) write(`${top.keys[top.next]}: `);
    value = top.items[top.next++] as Value;
  }
  spend(text.length >> 4);
  return text;
}

/** What kind of value this is, as a noun phrase. */
export function describe(value: Value): string {
  if (value === null) return '()';
  if (typeof value === 'string') return 'text';
  if (typeof value === 'boolean') return 'a Bool';
  if (typeof value !== 'object') return 'an Int';
  if (value instanceof Float) return 'a Float';
  if (value instanceof List) return 'a list';
  if (value instanceof Dict) return 'a record or map';
  if (value instanceof Variant) return 'a variant';
  if (value instanceof Block) return 'a block';
  return value instanceof Handle ? 'a handle' : 'Bytes';
}
