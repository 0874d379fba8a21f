// Hints that follow from how two types differ, wherever they met. Each gives a spelling that works.

import type { Mismatch } from './reason.ts';
import { showLabel } from './show.ts';
import { BOOL, type Kind, OUTPUT, type Producer, resolve, type Type, UNIT } from './types.ts';
import type { Clash } from './unifier.ts';
import { didYouMean, KIND_NOUNS, labelOf, labelsOf, type Wording } from './wording.ts';

type Hints = (string | undefined)[];

const NUMERAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const NAME = /^[A-Za-z_][\w-]*$/;

export function advise({ clash, actual, span }: Mismatch, words: Wording): Hints {
  const written = words.quote(span, '$value');
  switch (clash.kind) {
    case 'heads': {
      if (clash.actual === resolve(actual)) return [conversion(clash.expected, clash.actual, written)];
      return [innerDifference(clash, words), arityAdvice(clash) ?? recordOrMap(clash.expected, clash.actual)];
    }
    case 'kind':
      if (clash.found === resolve(actual)) return [kindAdvice(clash.required, clash.found, written)];
      return [`it holds ${words.noun(clash.found)} where ${KIND_NOUNS[clash.required]} is needed`];
    case 'grades':
      return [gradeAdvice(clash.expected)];
    case 'label':
      return labelAdvice(clash);
    case 'cycle':
      return ['a recursive type must pass through data: put the block in a variant, a record or a list'];
  }
}

export function labelAdvice({ label, lacking, having }: Extract<Clash, { kind: 'label' }>): Hints {
  const { head, fields } = lacking;
  const unmatched = [...fields.keys()].filter((other) => !having.fields.has(other));
  const offer = head === 'record' ? 'the fields are' : 'the tags here are';
  return [didYouMean(head, label, unmatched), `${offer} ${labelsOf(head, fields.keys())}`];
}

function innerDifference(clash: Extract<Clash, { kind: 'heads' }>, words: Wording): string | undefined {
  if (clash.within === undefined) return undefined;
  const where = labelOf('record', clash.within);
  return `they differ at ${where}: ${words.noun(clash.actual)} where ${words.noun(clash.expected)} is needed`;
}

function arityAdvice({ expected, actual }: Extract<Clash, { kind: 'heads' }>): string | undefined {
  if (actual.head === 'arrow') return 'the block has more parameters than it is given arguments';
  return expected.head === 'arrow' ? 'the block has too few parameters; name an unused one `_`' : undefined;
}

function gradeAdvice({ grade, value }: Producer): string {
  if (resolve(grade) === OUTPUT)
    return 'a command writes its result: use `echo`, or an encoder such as `to-json`';
  if (resolve(value) === BOOL) return 'to test whether a command succeeds, write `succeeds { command }`';
  if (resolve(value) === UNIT) return 'to run a command only for its effect, follow it with `return ()`';
  return "a command's output is not a returned value; for its text, write `return !{command}`";
}

export function recordOrMap(expected: Type, actual: Type): string | undefined {
  if (expected.head === 'map' && actual.head === 'record') {
    const label = showLabel(actual.fields.keys().next().value ?? 'key');
    return `\`[${label}: …]\` is a record, whose fields are fixed; a map with written keys is \`[:, ${label}: …]\``;
  }
  if (expected.head === 'record' && actual.head === 'map') {
    return 'the keys of a map are data, not fields: read one with `get $m key default`, or build a record, `[key: …]`';
  }
  return undefined;
}

/** How to turn the value as written into the type that is wanted. */
export function conversion(expected: Type, actual: Type, written: string): string | undefined {
  if (actual.head === 'string' && NAME.test(written)) {
    if (expected.head === 'variant') return `a tag begins with a backtick: \`${written}`;
    return `a bare word is text; to pass the binding or function of that name, write \`$${written}\``;
  }
  if (actual.head === 'block')
    return expected.head === 'handle' ? `start it with \`spawn\`` : forcing(written);
  if (actual.head === 'handle') return `wait for the worker's result with \`!{await ${written}}\``;
  if (actual.head === 'variant' && actual.fields.has('some')) {
    return `it may be absent: use \`!{option-or default ${written}}\`, or \`case\``;
  }
  switch (expected.head) {
    case 'string':
      return toText(actual, written);
    case 'int':
      if (actual.head === 'float') return `make it whole with \`!{floor ${written}}\`, \`ceil\` or \`trunc\``;
      return actual.head === 'string' ? `read the text as a number with \`!{int ${written}}\`` : undefined;
    case 'float':
      if (/^[+-]?\d+$/.test(written)) return `a Float has a decimal point: \`${written}.0\``;
      return actual.head === 'int' || actual.head === 'string'
        ? `convert it with \`!{float ${written}}\``
        : undefined;
    case 'list':
      if (actual.head === 'string') return `split text with \`!{lines ${written}}\`, \`words\` or \`chars\``;
      if (actual.head === 'map') return `list a map with \`!{keys ${written}}\` or \`values\``;
      return actual.head === 'record' ? undefined : `a list of one is \`[${written}]\``;
    case 'map':
      return written === '[]' ? 'the empty map is `[:]`' : recordOrMap(expected, actual);
    case 'block':
      return written.startsWith('!{')
        ? `\`!\` runs the block now; to pass it, write \`${written.slice(1)}\``
        : undefined;
    default:
      return recordOrMap(expected, actual);
  }
}

function forcing(written: string): string {
  return `a block is not run until it is forced: \`!${written}\`, or \`!{f x}\` when it takes arguments`;
}

function toText(actual: Type, written: string): string | undefined {
  if (NUMERAL.test(written) || written === 'true' || written === 'false') {
    return `quote it to keep it as text: \`'${written}'\``;
  }
  if (actual.head === 'bytes') return `decode it with \`!{bytes-to-string ${written}}\``;
  if (actual.head === 'list') return `join the items with \`!{intercalate ' ' ${written}}\``;
  return `make text of it with \`!{str ${written}}\``;
}

function kindAdvice(required: Kind, found: Type, written: string): string | undefined {
  if (found.head === 'block') return forcing(written);
  if (found.head === 'handle') return `wait for the worker's result with \`!{await ${written}}\``;
  if (required === 'scalar') {
    if (found.head === 'unit') return "`()` is nothing to print; for the two characters, write `'()'`";
    if (found.head === 'record' || found.head === 'map') {
      return `pick one part of it, or render it with \`!{to-json ${written}}\``;
    }
    return toText(found, written);
  }
  if (found.head === 'string') return `read the text as a number with \`!{int ${written}}\` or \`float\``;
  return found.head === 'list' ? `for the number of items, write \`!{length ${written}}\`` : undefined;
}
