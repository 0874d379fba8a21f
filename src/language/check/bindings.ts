// Statements and patterns. A `let` and a recursive group are each a region, generalised as it closes.

import { type Bound, type Local, type Pattern, patternLocals, type Statement } from '../core.ts';
import { inferComp, requireReady } from './computations.ts';
import type { Reason } from './reason.ts';
import { arrows, returning, type Type, UNIT, wrap } from './types.ts';
import { ANYTHING, type Unit } from './unit.ts';
import { inferBody, inferValue, tailOf } from './values.ts';

const PATTERN: Reason = { kind: 'pattern' };

/** Checks a statement whose result is dropped. */
export function checkStatement(unit: Unit, statement: Statement): void {
  if (statement.kind === 'let') checkLet(unit, statement.pattern, statement.bound);
  else if (statement.kind === 'rec') checkGroup(unit, statement.members);
  else requireReady(unit, inferComp(unit, statement.comp), statement.comp, 'statement');
}

export function inferSequence(unit: Unit, statements: readonly Statement[]): Type {
  const last = statements.at(-1);
  for (const statement of statements) {
    if (statement === last && statement.kind === 'run') return inferComp(unit, statement.comp);
    checkStatement(unit, statement);
  }
  return returning(UNIT, unit.solver.rank);
}

/** The type of the value that a binding gets. The caller has opened its region. */
export function inferBound(unit: Unit, bound: Bound): Type {
  const { comp } = bound;
  // Nothing else can mention a `return`'s fresh grade, so its binding is never a capture.
  if (comp.kind === 'return') return inferValue(unit, comp.value);
  return unit.solver.bound(inferComp(unit, comp), bound);
}

function checkLet(unit: Unit, pattern: Pattern, bound: Bound): void {
  const region = unit.solver.enter();
  bindPattern(unit, pattern, inferBound(unit, bound));
  closeRegion(unit, region, patternLocals(pattern));
}

/** Members see one another at one type each, and become polymorphic only together. */
function checkGroup(unit: Unit, members: (Statement & { kind: 'rec' })['members']): void {
  const { solver, locals } = unit;
  const region = solver.enter();
  const outlines = members.map(({ local, block }) => {
    const parameters = block.params.map(() => solver.fresh());
    const result = solver.fresh('computation');
    locals.set(local, wrap('block', arrows(parameters, result)));
    return { name: local.name, block, parameters, result };
  });
  for (const { name, block, parameters, result } of outlines) {
    solver.equate(result, inferBody(unit, block, parameters), tailOf(block.body).span, {
      kind: 'recursion',
      name,
    });
  }
  closeRegion(
    unit,
    region,
    members.map(({ local }) => local),
  );
}

/** Generalises what the region bound. After an error in it, those names fit anywhere. */
function closeRegion({ solver, locals }: Unit, region: number, bound: readonly Local[]): void {
  const isSound = solver.leave(region);
  for (const local of bound) {
    if (isSound) solver.generalize(locals.get(local) as Type);
    else locals.set(local, ANYTHING);
  }
}

export function bindPattern(unit: Unit, pattern: Pattern, type: Type): void {
  const { solver, locals, problems } = unit;
  if (pattern.kind === 'name') locals.set(pattern.local, type);
  else if (pattern.kind === 'list') {
    const element = solver.unwrap('list', type, pattern.span, PATTERN);
    for (const item of pattern.items) bindPattern(unit, item, element);
    if (pattern.rest !== undefined) locals.set(pattern.rest, wrap('list', element));
  } else if (pattern.kind === 'record') {
    const before = problems.count;
    for (const { label, labelSpan, value } of pattern.fields) {
      const field =
        problems.count === before ? solver.member('record', type, label, labelSpan, PATTERN) : undefined;
      bindPattern(unit, value, field ?? solver.fresh());
    }
  }
}
