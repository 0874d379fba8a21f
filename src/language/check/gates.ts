// Gates: places that take any type with a word for its text. A gate constrains nothing. It judges what the
// type has become when the unit closes, and leaves one that is still unknown to the check at run time.

import { borrowedNameHint } from '../borrowed-names.ts';
import type { CommandHead, Expr } from '../core.ts';
import { CODES } from './codes.ts';
import { unwrapping } from './explain/advice.ts';
import { type Hint, labelOf, Wording } from './explain/wording.ts';
import { admitsHead, resolve, type Type } from './types.ts';
import type { Unit } from './unit.ts';

export interface Gate {
  /** The command that takes it as an argument, or `within`'s table of variables. */
  readonly taker: CommandHead | 'env';
  readonly expr: Expr;
  readonly type: Type;
}

export function passGate(unit: Unit, gate: Gate): void {
  if (gate.taker === 'env' || resolve(gate.type).head === 'variable') unit.gates.push(gate);
  else judgeGate(unit, gate);
}

export function judgeGate(unit: Unit, { taker, expr, type }: Gate): void {
  const found = resolve(type);
  if (taker === 'env') judgeVariables(unit, expr, found);
  else if (!isArgument(found, taker.kind === 'bare' && taker.base)) refuseArgument(unit, taker, expr, found);
}

function isArgument({ head }: Type, inShell: boolean): boolean {
  if (inShell) return head !== 'unit';
  return head === 'variable' || head === 'variant' || admitsHead('scalar', head);
}

function refuseArgument(unit: Unit, command: CommandHead, { span }: Expr, found: Type): void {
  const words = new Wording(unit.source);
  const written = words.quote(span, '$value');
  const encode = `pass one part of it, or encode it with \`!{to-json ${written}}\``;
  const hints: Partial<Record<Type['head'], Hint>> = {
    list: `spread it into one argument for each item: \`...${written}\``,
    bytes: `pipe it with \`to-bytes ${written} | …\`, or decode it with \`!{bytes-to-string ${written}}\``,
    block: written.startsWith('{')
      ? `quote the braces to pass them as text, or write \`!${written}\` to pass the block's result`
      : undefined,
    record: encode,
    map: encode,
  };
  const name = words.quote(command.span, 'a command');
  const message = `${words.noun(found)} cannot be an argument to \`${name}\``;
  unit.problems.report({
    code: CODES.commandArgument,
    message,
    span,
    hints: [
      found.head === 'list' ? borrowedNameHint(name) : undefined,
      hints[found.head] ?? unwrapping(found, written),
    ],
  });
}

function judgeVariables(unit: Unit, { span }: Expr, table: Type): void {
  const refuse = (message: (words: Wording) => string, hint: string) =>
    unit.problems.report({
      code: CODES.option,
      message: message(new Wording(unit.source)),
      span,
      hints: [hint],
    });
  const judgeValue = (value: Type, subject: string) => {
    const found = resolve(value);
    if (found.head === 'variable' || admitsHead('scalar', found.head)) return;
    refuse(
      (words) =>
        `an environment variable holds text, a number or a Bool, but ${subject} is ${words.noun(found)}`,
      "make text of it first, as with `!{intercalate ':' $paths}` or `!{to-json $value}`",
    );
  };
  if (table.head === 'map') judgeValue(table.inner, 'each value of this map');
  else if (table.head === 'record') {
    for (const [label, value] of table.fields) judgeValue(value, labelOf('record', label));
  } else if (table.head !== 'variable') {
    refuse(
      (words) => `\`env\` must be a record or a map of variables, but this is ${words.noun(table)}`,
      "write `env: [NAME: 'value']`, or `env: [:]` for none",
    );
  }
}
