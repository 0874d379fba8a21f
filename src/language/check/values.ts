// The types of values. `checkValue` takes what is expected down into literals and blocks, which changes
// no verdict but puts the blame on the smallest part, and keeps a long literal linear.

import type { BlockExpr, Comp, Expr, Item, MapEntry } from '../core.ts';
import { bindPattern, inferBound } from './bindings.ts';
import { inferComp } from './computations.ts';
import type { Reason } from './reason.ts';
import {
  arrows,
  BOOL,
  deeper,
  FLOAT,
  INT,
  type Row,
  resolve,
  row,
  STRING,
  type Type,
  UNIT,
  wrap,
} from './types.ts';
import type { Unit } from './unit.ts';

type Of<Kind extends Expr['kind']> = Expr & { kind: Kind };

const ELEMENT: Reason = { kind: 'element' };
const ENTRY: Reason = { kind: 'entry' };
const KEY: Reason = { kind: 'key' };
const INTERPOLATION: Reason = { kind: 'interpolation' };
const UPDATE: Reason = { kind: 'update' };

export function inferValue(unit: Unit, expr: Expr): Type {
  unit.solver.tick();
  switch (expr.kind) {
    case 'unit':
      return UNIT;
    case 'bool':
      return BOOL;
    case 'int':
      return INT;
    case 'float':
      return FLOAT;
    case 'string':
      return STRING;
    case 'ambient':
      return expr.name === 'STATUS' ? INT : STRING;
    case 'local':
    case 'session':
      return unit.solver.instantiate(unit.declared(expr) as Type);
    case 'builtin':
      return unit.builtin(expr);
    default: {
      unit.depth = deeper(unit.depth);
      const type = inferCompound(unit, expr);
      unit.depth--;
      return type;
    }
  }
}

type Compound = Exclude<
  Expr,
  Of<'unit' | 'bool' | 'int' | 'float' | 'string' | 'ambient' | 'local' | 'session' | 'builtin'>
>;

function inferCompound(unit: Unit, expr: Compound): Type {
  const { solver } = unit;
  switch (expr.kind) {
    case 'interpolation':
      for (const part of expr.parts)
        solver.restrict(inferValue(unit, part), 'scalar', part.span, INTERPOLATION);
      return STRING;
    case 'list':
      return wrap('list', checkItems(unit, expr.items, undefined, ELEMENT));
    case 'map':
      return wrap('map', checkEntries(unit, expr.entries, solver.fresh(), ENTRY));
    case 'record':
      return inferRecord(unit, expr);
    case 'variant':
      return row('variant', new Map([[expr.tag, inferValue(unit, expr.payload)]]), solver.fresh('row'));
    case 'block':
      return inferBlock(unit, expr);
    case 'field':
      return inferField(unit, expr);
    case 'position':
      return solver.unwrap('list', inferValue(unit, expr.target), expr.span, { kind: 'index', index: expr });
    case 'lookup': {
      const before = unit.problems.count;
      const value = solver.unwrap('map', inferValue(unit, expr.target), expr.span, {
        kind: 'index',
        index: expr,
      });
      if (unit.problems.count === before) checkValue(unit, expr.key, STRING, KEY);
      return value;
    }
    case 'negate':
      return restricted(unit, expr.operand, inferValue(unit, expr.operand), 'number', '-');
    case 'not':
      checkValue(unit, expr.operand, BOOL, { kind: 'condition', of: 'not' });
      return BOOL;
    case 'binary':
    case 'logical':
      return inferOperators(unit, expr);
    case 'hoist': {
      const region = solver.enter();
      const type = inferBound(unit, expr.bound);
      if (!solver.leave(region)) return solver.fresh();
      // A name used just once needs no scheme: its unknowns simply pass to the enclosing region.
      solver.lower(type, solver.rank);
      return type;
    }
  }
}

/** Says whether the value had the type. */
export function checkValue(unit: Unit, expr: Expr, expected: Type, reason: Reason): boolean {
  const before = unit.problems.count;
  if (!checkLiteral(unit, expr, resolve(expected), reason)) {
    unit.solver.equate(expected, inferValue(unit, expr), expr.span, reason);
  }
  return unit.problems.count === before;
}

/** Checks a literal part by part, if what is expected has its form. */
function checkLiteral(unit: Unit, expr: Expr, expected: Type, reason: Reason): boolean {
  if (expr.kind === 'block' && expected.head === 'block')
    return checkBlock(unit, expr, expected.inner, reason);
  if (expr.kind === 'list' && expected.head === 'list') {
    checkItems(unit, expr.items, expected.inner, partReason(expected.inner, ELEMENT, reason));
  } else if (expr.kind === 'map' && expected.head === 'map') {
    checkEntries(unit, expr.entries, expected.inner, partReason(expected.inner, ENTRY, reason));
  } else if (expr.kind === 'variant' && expected.head === 'variant') {
    if (expected.rest === undefined && !expected.fields.has(expr.tag)) return false;
    checkValue(
      unit,
      expr.payload,
      unit.solver.member('variant', expected, expr.tag, expr.span, reason),
      reason,
    );
  } else if (expr.kind === 'record' && expected.head === 'record' && hasFieldsOf(expr, expected)) {
    for (const { label, value } of expr.fields)
      checkValue(unit, value, expected.fields.get(label) as Type, reason);
  } else return false;
  return true;
}

/** When the context leaves the parts' type open, they can only disagree with one another. */
function partReason(part: Type, amongThemselves: Reason, withContext: Reason): Reason {
  const found = resolve(part);
  return found.head === 'variable' && found.kind !== 'number' && found.kind !== 'comparable'
    ? amongThemselves
    : withContext;
}

function hasFieldsOf({ base, fields }: Of<'record'>, type: Row): boolean {
  if (base !== undefined || type.rest !== undefined || fields.length !== type.fields.size) return false;
  return fields.every((field) => type.fields.has(field.label));
}

/** Returns the items' type. After one item that does not fit, the rest are not held to it. */
function checkItems(unit: Unit, items: readonly Item[], expected: Type | undefined, reason: Reason): Type {
  let element = expected;
  let fits = true;
  for (const { spread, value } of items) {
    if (!fits) inferValue(unit, value);
    else if (spread) {
      element ??= unit.solver.fresh();
      fits = checkValue(unit, value, wrap('list', element), { kind: 'spread', into: 'list' });
    } else if (element === undefined) element = inferValue(unit, value);
    else fits = checkValue(unit, value, element, reason);
  }
  return element ?? unit.solver.fresh();
}

function checkEntries(unit: Unit, entries: readonly MapEntry[], element: Type, reason: Reason): Type {
  let fits = true;
  for (const { key, value } of entries) {
    if (key !== undefined) checkValue(unit, key, STRING, KEY);
    if (!fits) inferValue(unit, value);
    else if (key !== undefined) fits = checkValue(unit, value, element, reason);
    else fits = checkValue(unit, value, wrap('map', element), { kind: 'spread', into: 'map' });
  }
  return element;
}

/** An update keeps its base's row, with each written field at whatever type it now has. */
function inferRecord(unit: Unit, { base, fields }: Of<'record'>): Type {
  const written = new Map<string, Type>();
  const baseType = base && inferValue(unit, base);
  for (const { label, value } of fields) written.set(label, inferValue(unit, value));
  if (base === undefined || baseType === undefined) return row('record', written);
  const before = unit.problems.count;
  for (const { label, labelSpan } of fields) {
    const span = resolve(baseType).head === 'record' ? labelSpan : base.span;
    unit.solver.member('record', baseType, label, span, UPDATE);
    if (unit.problems.count !== before) return unit.solver.fresh();
  }
  const found = resolve(baseType) as Row;
  if ([...written].every(([label, type]) => resolve(type) === resolve(found.fields.get(label) as Type)))
    return found;
  unit.solver.charge(found.fields.size);
  const updated = new Map(found.fields);
  for (const [label, type] of written) updated.set(label, type);
  return row('record', updated, found.rest);
}

function inferField(unit: Unit, expr: Of<'field'>): Type {
  // One export of a polymorphic module is instantiated without copying all the others.
  const declared = unit.declared(expr.target);
  const record = declared && resolve(declared);
  const field = record?.head === 'record' ? record.fields.get(expr.label) : undefined;
  if (field !== undefined) return unit.solver.instantiate(field);
  const target = inferValue(unit, expr.target);
  return unit.solver.member('record', target, expr.label, expr.span, { kind: 'index', index: expr });
}

function inferBlock(unit: Unit, { params, body }: BlockExpr): Type {
  const parameters = params.map((pattern) => {
    const type = unit.solver.fresh();
    bindPattern(unit, pattern, type);
    return type;
  });
  return wrap('block', arrows(parameters, inferComp(unit, body)));
}

/** Declines unless the expected computation has exactly the block's parameters, or may yet have more. */
function checkBlock(unit: Unit, block: BlockExpr, computation: Type, reason: Reason): boolean {
  const parameters: Type[] = [];
  let result = resolve(computation);
  for (
    ;
    result.head === 'arrow' && parameters.length < block.params.length;
    result = resolve(result.result)
  ) {
    parameters.push(result.parameter);
  }
  if (parameters.length < block.params.length || result.head === 'arrow') return false;
  const actual = inferBody(unit, block, parameters);
  const tail = tailOf(block.body);
  unit.solver.equate(result, actual, tail.span, { kind: 'returned', to: reason, tail });
  return true;
}

/** The computation of a block's body, given the types of all its parameters. */
export function inferBody(unit: Unit, { params, body }: BlockExpr, parameters: readonly Type[]): Type {
  for (const [index, pattern] of params.entries()) bindPattern(unit, pattern, parameters[index] as Type);
  return inferComp(unit, body);
}

/** The statement that gives a computation its result, and so takes the blame for it. */
export function tailOf(comp: Comp): Comp {
  const last = comp.kind === 'sequence' ? comp.statements.at(-1) : undefined;
  return last?.kind === 'run' ? tailOf(last.comp) : comp;
}

/** Operators associate to the left, so a long chain is walked with a loop. */
function inferOperators(unit: Unit, expr: Of<'binary' | 'logical'>): Type {
  const chain = [expr];
  let first = expr.left;
  for (; first.kind === 'binary' || first.kind === 'logical'; first = first.left) chain.push(first);
  return chain.reduceRight((left: Type, link) => inferOperator(unit, link, left), inferValue(unit, first));
}

function inferOperator(
  unit: Unit,
  { operator, left, right }: Of<'binary' | 'logical'>,
  leftType: Type,
): Type {
  const { solver } = unit;
  if (operator === '&&' || operator === '||' || operator === '%') {
    const type = operator === '%' ? INT : BOOL;
    const reason: Reason =
      operator === '%' ? { kind: 'operand', operator } : { kind: 'condition', of: operator };
    solver.equate(type, leftType, left.span, reason);
    checkValue(unit, right, type, reason);
    return type;
  }
  const isArithmetic = operator === '+' || operator === '-' || operator === '*' || operator === '/';
  const kind = isArithmetic ? 'number' : operator === '==' || operator === '!=' ? 'data' : 'comparable';
  const type = restricted(unit, left, leftType, kind, operator);
  const agrees = checkValue(unit, right, type, { kind: 'operands', operator, left });
  if (!isArithmetic) return BOOL;
  return agrees ? type : solver.fresh();
}

function restricted(
  unit: Unit,
  operand: Expr,
  type: Type,
  kind: 'number' | 'comparable' | 'data',
  operator: string,
) {
  return unit.solver.restrict(type, kind, operand.span, { kind: 'operand', operator })
    ? type
    : unit.solver.fresh();
}
