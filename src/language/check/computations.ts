// The types of computations: calls, commands, pipelines and redirects. Control forms are in forms.ts.

import type { Comp, Expr, Redirects, Use } from '../core.ts';
import { inferSequence } from './bindings.ts';
import { CODES } from './codes.ts';
import { inferForm } from './forms.ts';
import { passGate } from './gates.ts';
import type { Call, Reason } from './reason.ts';
import {
  COMMAND,
  type Producer,
  producer,
  resolve,
  returning,
  row,
  STRING,
  type Type,
  UNIT,
} from './types.ts';
import type { Unit } from './unit.ts';
import { checkValue, inferValue } from './values.ts';

type Of<Kind extends Comp['kind']> = Comp & { kind: Kind };
type Position = (Reason & { kind: 'ready' })['position'];

export function inferComp(unit: Unit, comp: Comp): Type {
  unit.solver.tick();
  switch (comp.kind) {
    case 'return':
      return returning(inferValue(unit, comp.value), unit.solver.rank);
    case 'call':
      return inferCall(unit, comp);
    case 'exec':
      return inferCommand(unit, comp);
    case 'sequence':
      return inferSequence(unit, comp.statements);
    case 'pipeline':
      return inferPipeline(unit, comp.stages);
    case 'redirect':
      return inferRedirected(unit, comp.body, comp.redirects);
    case 'use':
      return inferUse(unit, comp);
    default:
      return inferForm(unit, comp);
  }
}

/** Requires a computation that waits for no argument. */
export function requireReady(unit: Unit, type: Type, comp: Comp, position: Position): Producer {
  const found = resolve(type);
  if (found.head === 'producer') return found;
  const { solver } = unit;
  const ready = producer(solver.fresh('grade'), solver.fresh());
  solver.equate(ready, found, comp.span, { kind: 'ready', position, comp });
  return ready;
}

/** Blocks are checked after the other arguments, which usually say what their parameters are. */
function inferCall(unit: Unit, call: Call): Type {
  const { solver, problems } = unit;
  const { head, args } = call;
  const before = problems.count;
  const check = (index: number, parameter: Type): void => {
    const argument = args[index] as Expr;
    if (problems.count !== before) inferValue(unit, argument);
    else
      checkValue(unit, argument, parameter, { kind: 'argument', call, index, callee: unit.declared(head) });
  };

  let rest = solver.unwrap('block', inferValue(unit, head), head.span, { kind: 'callee', call });
  const parameters: Type[] = [];
  for (
    let found = resolve(rest);
    found.head === 'arrow' && parameters.length < args.length;
    found = resolve(rest)
  ) {
    parameters.push(found.parameter);
    rest = found.result;
  }
  for (const [index, parameter] of parameters.entries())
    if (args[index]?.kind !== 'block') check(index, parameter);
  for (const [index, parameter] of parameters.entries())
    if (args[index]?.kind === 'block') check(index, parameter);
  for (let index = parameters.length; index < args.length; index++) {
    const argument = inferValue(unit, args[index] as Expr);
    if (problems.count === before) rest = solver.apply(rest, argument, call, index);
  }
  return problems.count === before ? rest : solver.fresh('computation');
}

function inferCommand(unit: Unit, { head, args }: Of<'exec'>): Type {
  if (head.kind === 'program') inferValue(unit, head.name);
  for (const { spread, value } of args) {
    if (value.kind === 'string' && !spread) continue;
    const type = inferValue(unit, value);
    if (spread) unit.solver.unwrap('list', type, value.span, { kind: 'spread', into: 'arguments' });
    else passGate(unit, { taker: head, expr: value, type });
  }
  return COMMAND;
}

function inferPipeline(unit: Unit, stages: readonly Comp[]): Type {
  let result: Type = COMMAND;
  for (const [index, stage] of stages.entries()) {
    const ready = requireReady(unit, inferComp(unit, stage), stage, 'stage');
    if (index > 0) refuseOwnInput(unit, stage);
    if (index < stages.length - 1) requireWriter(unit, stage, ready);
    result = ready;
  }
  return result;
}

/** A decoder or `env` is refused by name, since a boundary's type would agree to be Unit. */
function requireWriter(unit: Unit, stage: Comp, { value }: Producer): void {
  const root = stage.kind === 'redirect' ? stage.body : stage;
  const name = root.kind === 'call' && root.head.kind === 'builtin' ? root.head.name : undefined;
  if (name === undefined || !(name === 'env' || unit.environment.builtin(name).decoder)) {
    unit.solver.equate(UNIT, value, stage.span, { kind: 'writer' });
    return;
  }
  unit.problems.report({
    code: CODES.decoderStage,
    message: `\`${name}\` returns a value and writes nothing, so no stage can follow it`,
    span: stage.span,
    hints: [
      name === 'env'
        ? 'to run the program of that name, write `^env`'
        : `end the pipeline here and bind its value: \`let value = … | ${name}\``,
    ],
  });
}

function refuseOwnInput(unit: Unit, stage: Comp): void {
  const stdin = stage.kind === 'redirect' ? stage.redirects.stdin : undefined;
  if (stdin === undefined) return;
  unit.problems.report({
    code: CODES.pipedAndRedirected,
    message: 'this stage takes its input from the redirect, so nothing would read the pipe before it',
    span: stdin.span,
    hints: ['drop the redirect, or run the earlier stage as a statement of its own (or under `spawn`)'],
  });
}

/** Output sent to a file is no longer the result, so a binding has nothing to capture. */
function inferRedirected(unit: Unit, body: Comp, { stdin, stdout, stderr }: Redirects): Type {
  const ready = requireReady(unit, inferComp(unit, body), body, 'redirect');
  for (const redirect of [stdin, stdout, stderr]) {
    if (redirect === undefined || redirect.kind === 'merge') continue;
    const { operand } = redirect;
    if (redirect.kind === 'text') checkValue(unit, operand, STRING, { kind: 'redirect', operand: 'text' });
    else
      unit.solver.restrict(inferValue(unit, operand), 'scalar', operand.span, {
        kind: 'redirect',
        operand: 'path',
      });
  }
  return stdout === undefined ? ready : returning(ready.value, unit.solver.rank);
}

function inferUse(unit: Unit, use: Use): Type {
  const exports = new Map<string, Type>();
  for (const [name, scheme] of unit.environment.module(use))
    exports.set(name, unit.solver.instantiate(scheme));
  return returning(row('record', exports), unit.solver.rank);
}
