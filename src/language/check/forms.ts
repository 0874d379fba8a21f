// The types of control forms. Each takes blocks and runs them; arms are joined by equality, never by capture.

import type { Bound, Comp, Expr } from '../core.ts';
import type { Span } from '../source.ts';
import { inferComp, requireReady } from './computations.ts';
import { checkOptions } from './options.ts';
import type { Reason } from './reason.ts';
import { reportOf, valueType } from './signature.ts';
import { arrows, BOOL, type Producer, returning, row, STRING, type Type, UNIT, wrap } from './types.ts';
import type { Unit } from './unit.ts';
import { checkValue, inferBody, inferValue, tailOf } from './values.ts';

type Of<Kind extends Comp['kind']> = Comp & { kind: Kind };
type Form = Of<
  'if' | 'case' | 'try' | 'fallback' | 'guard' | 'within' | 'grant' | 'audit' | 'gather' | 'spawn'
>;

const operand = (role: string, spelling = '{ … }'): Reason => ({ kind: 'block', role, spelling });
const IF_ARM = operand('an arm of `if`');
const CASE_ARM = operand('an arm of `case`', '{ |payload| … }');

export function inferForm(unit: Unit, form: Form): Type {
  const { rank } = unit.solver;
  switch (form.kind) {
    case 'if':
      return inferIf(unit, form);
    case 'case':
      return inferCase(unit, form);
    case 'try': {
      const body = inferArm(unit, form.body, [], operand('the body of `try`'));
      const handler = inferArm(
        unit,
        form.handler,
        [valueType('Error')],
        operand('the handler of `try`', '{ |error| … }'),
      );
      return join(unit, 'try', body, handler, resultSpan(form.handler));
    }
    case 'fallback':
      return form.alternatives.reduce<Type | undefined>(
        (joined, alternative) => join(unit, '?', joined, inferComp(unit, alternative), alternative.span),
        undefined,
      ) as Type;
    case 'guard':
      return inferGuard(unit, form);
    case 'within':
    case 'grant':
      checkOptions(unit, form.kind, form.options);
      return inferScope(unit, form);
    case 'gather':
      return inferScope(unit, form);
    case 'audit':
      return returning(reportOf(inferScope(unit, form).value), rank);
    case 'spawn':
      if (form.title !== undefined) checkValue(unit, form.title, STRING, { kind: 'title' });
      return returning(wrap('handle', inferScope(unit, form)), rank);
  }
}

/** The computation that a block runs once a form has given it these arguments. */
export function inferArm(unit: Unit, arm: Expr, parameters: readonly Type[], reason: Reason): Type {
  const { solver, problems } = unit;
  if (arm.kind === 'block' && arm.params.length === parameters.length)
    return inferBody(unit, arm, parameters);
  const result = solver.fresh('computation');
  const actual = inferValue(unit, arm);
  const before = problems.count;
  solver.equate(wrap('block', arrows(parameters, result)), actual, arm.span, reason);
  return problems.count === before ? result : solver.fresh('computation');
}

export function resultSpan(arm: Expr): Span {
  return arm.kind === 'block' ? tailOf(arm.body).span : arm.span;
}

function inferReadyArm(unit: Unit, arm: Expr, parameters: readonly Type[], reason: Reason): Producer {
  const type = inferArm(unit, arm, parameters, reason);
  return arm.kind === 'block' && arm.params.length === parameters.length
    ? requireReady(unit, type, tailOf(arm.body), 'statement')
    : requireReady(unit, type, forcing(arm), 'body');
}

function forcing(block: Expr): Comp {
  return { kind: 'call', span: block.span, head: block, args: [] };
}

function inferScope(unit: Unit, { kind, body }: Form & { body: Expr }): Producer {
  return inferReadyArm(unit, body, [], operand(`the body of \`${kind}\``));
}

/** A later arm takes the blame, and after a disagreement the form may be anything. */
function join(
  unit: Unit,
  form: 'if' | 'case' | 'try' | '?',
  joined: Type | undefined,
  arm: Type,
  span: Span,
): Type {
  if (joined === undefined) return arm;
  return unit.solver.equate(joined, arm, span, { kind: 'join', form })
    ? joined
    : unit.solver.fresh('computation');
}

function inferIf(unit: Unit, { branches, otherwise }: Of<'if'>): Type {
  let joined: Type | undefined;
  for (const { condition, arm } of branches) {
    checkValue(unit, condition, BOOL, { kind: 'condition', of: 'if' });
    if (otherwise === undefined) inferReadyArm(unit, arm, [], IF_ARM);
    else joined = join(unit, 'if', joined, inferArm(unit, arm, [], IF_ARM), resultSpan(arm));
  }
  if (otherwise === undefined) return returning(UNIT, unit.solver.rank);
  return join(unit, 'if', joined, inferArm(unit, otherwise, [], IF_ARM), resultSpan(otherwise));
}

/** The arms close the scrutinee's row, which is the whole of the exhaustiveness check. */
function inferCase(unit: Unit, { scrutinee, arms }: Of<'case'>): Type {
  const { solver } = unit;
  const payloads = new Map<string, Type>(arms.map(({ label }) => [label, solver.fresh()]));
  solver.equate(row('variant', payloads), inferValue(unit, scrutinee), scrutinee.span, {
    kind: 'scrutinee',
    arms,
  });
  let joined: Type | undefined;
  for (const { label, value } of arms) {
    const arm = inferArm(unit, value, [payloads.get(label) as Type], CASE_ARM);
    joined = join(unit, 'case', joined, arm, resultSpan(value));
  }
  return joined as Type;
}

/** The resource is bound as `let` would bind it, so a command's output is captured. */
function inferGuard(unit: Unit, guard: Of<'guard'>): Type {
  const { acquire, body, release } = guard;
  const acquisition: Bound = { comp: forcing(acquire) };
  unit.guards.push({ guard, acquisition });
  const acquiring = inferReadyArm(unit, acquire, [], operand('the acquisition of `guard`'));
  const resource = unit.solver.bound(acquiring, acquisition);
  const result = inferReadyArm(unit, body, [resource], operand('the body of `guard`', '{ |resource| … }'));
  const releaseShape = operand('the release of `guard`', '{ |resource ending| … }');
  inferReadyArm(unit, release, [resource, valueType('ExitCase')], releaseShape);
  return result;
}
