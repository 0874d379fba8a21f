// Solves a unit's constraints as they are written: equations, regions, and the two matches that wait for a
// computation's form. A binding must learn whether it captures, and a call whether it forces a returned block.
// A match still waiting when its region closes takes its default, together with all the others there.

import type { Bound, Expr } from '../core.ts';
import type { Poll } from '../diagnostic.ts';
import type { Span } from '../source.ts';
import type { Problems } from './problems.ts';
import type { Call, Reason } from './reason.ts';
import {
  type Arrow,
  arrow,
  copyNode,
  deeper,
  excludesUnit,
  GENERIC,
  isRow,
  type Kind,
  OUTPUT,
  partsOf,
  producer,
  RESIDUAL,
  type Row,
  resolve,
  row,
  type Sort,
  STRING,
  type Structure,
  TooComplex,
  type Type,
  VALUE,
  type Variable,
  variable,
  WEAK,
  wrap,
} from './types.ts';
import { type Clash, Unifier } from './unifier.ts';

interface Suspended {
  state: 'awake' | 'waiting' | 'decided';
  /** The region whose list it was last put on. */
  rank: number;
  computation: Type;
  readonly result: Type;
}

export interface BoundMatch extends Suspended {
  readonly kind: 'bound';
  readonly bound: Bound;
}

export interface ApplyMatch extends Suspended {
  readonly kind: 'apply';
  readonly argument: Type;
  readonly call: Call;
  readonly index: number;
}

export type Match = BoundMatch | ApplyMatch;

/** Polymorphism can double a type with each line, so copying is rationed: for one use, and for the unit. */
const MAX_NODES_PER_USE = 50_000;
const NODES_PER_UNIT = 400_000;
const NODES_PER_CHARACTER = 100;

export class Solver {
  /** The bindings whose right-hand side turned out to be a command. */
  readonly captures = new Set<Bound>();
  /** How many regions are open. */
  rank = WEAK;
  private readonly unifier: Unifier;
  /** By rank, the matches that the region's close may have to default. */
  private readonly suspended: (Match[] | undefined)[] = [];
  private settling = false;
  private copiesLeft: number;

  constructor(
    private readonly problems: Problems,
    poll: Poll,
  ) {
    this.unifier = new Unifier(poll);
    this.copiesLeft = NODES_PER_UNIT + NODES_PER_CHARACTER * problems.source.text.length;
  }

  fresh(sort: Sort = 'value', origin?: Span): Variable {
    return variable(sort, this.rank, 'any', origin);
  }

  /** Counts a step of work towards the next poll. */
  tick(): void {
    this.unifier.spend(1);
  }

  /** Counts nodes and fields that are about to be copied against the unit's ration. */
  charge(copies: number): void {
    this.unifier.spend(copies);
    this.copiesLeft -= copies;
    if (this.copiesLeft < 0) throw new TooComplex('has too many parts');
  }

  /** Says whether the equation held, so that a caller can keep from complaining twice. */
  equate(expected: Type, actual: Type, span: Span, reason: Reason): boolean {
    if (expected === actual) return true;
    return this.conclude(this.unifier.unify(expected, actual, span), expected, actual, span, reason);
  }

  restrict(type: Type, kind: Kind, span: Span, reason: Reason): boolean {
    return this.conclude(this.unifier.restrict(type, kind, span), type, type, span, reason);
  }

  /** What is inside a list, a map or a block, which `type` is required to be. */
  unwrap(head: 'list' | 'map' | 'block', type: Type, span: Span, reason: Reason): Type {
    const found = resolve(type);
    if (found.head === head) return found.inner;
    const inner = this.fresh(head === 'block' ? 'computation' : 'value');
    this.equate(wrap(head, inner), type, span, reason);
    return inner;
  }

  /** The type under a label that a row is required to have. It costs the same however wide the row is. */
  member(head: Row['head'], type: Type, label: string, span: Span, reason: Reason): Type {
    const found = resolve(type);
    const known = found.head === head ? found.fields.get(label) : undefined;
    if (known !== undefined) return known;
    const member = this.fresh('value', span);
    const wanted = row(head, new Map([[label, member]]), this.fresh('row'));
    this.equate(wanted, (found.head === head && found.rest) || type, span, reason);
    return member;
  }

  /** Keeps a type from being generalised by any region younger than `rank`. */
  lower(type: Type, rank: number): void {
    this.unifier.lower(type, rank);
    this.settle();
  }

  /** The type of the value that a binding gets from a computation. */
  bound(computation: Type, bound: Bound): Type {
    const known = this.boundValue(computation, bound);
    if (known !== undefined) return known;
    const result = this.fresh();
    this.start({ kind: 'bound', state: 'awake', rank: GENERIC, computation, result, bound });
    return result;
  }

  /** The computation that is left when one argument of a call is given to `computation`. */
  apply(computation: Type, argument: Type, call: Call, index: number): Type {
    const result = this.fresh('computation');
    this.start({ kind: 'apply', state: 'awake', rank: GENERIC, computation, result, argument, call, index });
    return result;
  }

  /** Opens a region. The number that it returns is for `leave`. */
  enter(): number {
    this.rank++;
    return this.problems.count;
  }

  /** Closes a region and says whether it was sound. One that was not takes no defaults, which would only echo it. */
  leave(problemsAtEntry: number): boolean {
    const matches = this.suspended[this.rank];
    if (matches !== undefined) {
      const young = matches.filter((match) => match.state === 'waiting' && match.rank === this.rank);
      this.suspended[this.rank] = undefined;
      for (const match of young) match.state = 'decided';
      if (this.problems.count === problemsAtEntry && this.defaultsAgree(young)) {
        for (const match of young) if (!this.takeDefault(match)) break;
      }
    }
    this.rank--;
    return this.problems.count === problemsAtEntry;
  }

  /** Quantifies, in place, the unknowns that the region just closed still owns. Returns the type's new rank. */
  generalize(type: Type, depth = 0): number {
    const found = resolve(type);
    if (found.rank <= this.rank || found.rank >= GENERIC) return found.rank;
    // A cycle meets this node again while it is marked generic, which at worst costs a needless copy.
    found.rank = GENERIC;
    if (found.head === 'variable') return GENERIC;
    this.tick();
    let rank = WEAK;
    for (const part of partsOf(found)) rank = Math.max(rank, this.generalize(part, deeper(depth)));
    found.rank = rank;
    return rank;
  }

  /** Copies the generic part of a type. Unknowns left over from another unit become weak ones of this. */
  instantiate(scheme: Type, onResidual?: (seeded: Variable) => void): Type {
    if (resolve(scheme).rank < GENERIC) return scheme;
    const copies = new Map<Type, Type>();
    const allowance = this.copiesLeft;
    let depth = 0;
    const copy = (type: Type): Type => {
      const found = resolve(type);
      if (found.rank < GENERIC) return type;
      const made = copies.get(found);
      if (made !== undefined) return made;
      this.charge(isRow(found) ? 1 + found.fields.size : 1);
      if (allowance - this.copiesLeft > MAX_NODES_PER_USE) throw new TooComplex('has too many parts');
      if (found.head === 'variable') {
        const fresh = variable(
          found.sort,
          found.rank === RESIDUAL ? WEAK : this.rank,
          found.kind,
          found.origin,
        );
        if (found.rank === RESIDUAL) onResidual?.(fresh);
        copies.set(found, fresh);
        return fresh;
      }
      depth = deeper(depth);
      const node = copyNode(found as Structure, this.rank, copies, copy);
      depth--;
      return node;
    };
    return copy(scheme);
  }

  private conclude(
    clash: Clash | undefined,
    expected: Type,
    actual: Type,
    span: Span,
    reason: Reason,
  ): boolean {
    if (clash !== undefined) this.problems.mismatch({ clash, expected, actual, span, reason });
    this.settle();
    return clash === undefined;
  }

  private start(match: Match): void {
    this.unifier.awake.push(match);
    this.settle();
  }

  /** Steps woken matches until none is left. Their equations may wake more, which join the same queue. */
  private settle(): void {
    const { awake } = this.unifier;
    if (this.settling || awake.length === 0) return;
    this.settling = true;
    for (const match of awake) {
      this.tick();
      match.state = 'decided';
      if (match.kind === 'bound') this.stepBound(match);
      else this.stepApply(match);
    }
    awake.length = 0;
    this.settling = false;
  }

  /** Decides a binding if its computation's form allows. It never looks at how the bound value is used. */
  private boundValue(computation: Type, bound: Bound): Type | undefined {
    const found = resolve(computation);
    if (found.head === 'arrow') return wrap('block', found);
    if (found.head !== 'producer') return undefined;
    const grade = resolve(found.grade);
    if (grade === OUTPUT) {
      this.captures.add(bound);
      return STRING;
    }
    if (grade === VALUE) return found.value;
    if (!excludesUnit(found.value)) return undefined;
    this.equate(VALUE, grade, bound.comp.span, { kind: 'binding', bound });
    return found.value;
  }

  private stepBound(match: BoundMatch): void {
    const { bound, computation } = match;
    const value = this.boundValue(computation, bound);
    if (value !== undefined) {
      this.equate(match.result, value, bound.comp.span, { kind: 'binding', bound });
      return;
    }
    const found = resolve(computation);
    // The grade is what it waits for, but a value that cannot be Unit would settle the grade too.
    const payload = found.head === 'producer' ? resolve(found.value) : undefined;
    this.suspend(match, scrutineeOf(match));
    if (payload?.head === 'variable') waitOn(payload, match);
  }

  private stepApply(match: ApplyMatch): void {
    const { call, index } = match;
    const { span } = call.args[index] as Expr;
    let found = resolve(match.computation);
    while (found.head === 'producer') {
      const problems = this.problems.count;
      found = resolve(this.unwrap('block', found.value, span, { kind: 'surplus', call, index }));
      if (this.problems.count !== problems) return;
    }
    match.computation = found;
    if (found.head === 'arrow') this.consume(found, match);
    else this.suspend(match, found as Variable);
  }

  private consume({ parameter, result }: Arrow, match: ApplyMatch): boolean {
    const { call, index } = match;
    return (
      this.equate(parameter, match.argument, (call.args[index] as Expr).span, {
        kind: 'argument',
        call,
        index,
      }) && this.equate(match.result, result, call.span, { kind: 'result', call })
    );
  }

  /** Everything that a match mentions goes to its scrutinee's region, so nothing is generalised too early. */
  private suspend(match: Match, scrutinee: Variable): void {
    const { rank } = scrutinee;
    this.unifier.lower(match.computation, rank);
    this.unifier.lower(match.result, rank);
    if (match.kind === 'apply') this.unifier.lower(match.argument, rank);
    match.state = 'waiting';
    waitOn(scrutinee, match);
    if (match.rank === rank) return;
    match.rank = rank;
    const matches = this.suspended[rank];
    if (matches === undefined) this.suspended[rank] = [match];
    else matches.push(match);
  }

  /** A binding would make an unknown computation a producer, and a call would make it a function. */
  private defaultsAgree(matches: readonly Match[]): boolean {
    if (matches.length < 2) return true;
    const bindings = new Map<Type, BoundMatch>();
    for (const match of matches) if (match.kind === 'bound') bindings.set(scrutineeOf(match), match);
    for (const match of matches) {
      const binding = match.kind === 'apply' && bindings.get(scrutineeOf(match));
      if (!binding) continue;
      this.problems.conflict(binding.bound, match.call);
      return false;
    }
    return true;
  }

  private takeDefault(match: Match): boolean {
    if (match.kind === 'apply') {
      const { call, computation, argument, result } = match;
      const found = resolve(computation);
      if (found.head === 'arrow') return this.consume(found, match);
      return this.equate(found, arrow(argument, result), call.span, { kind: 'default', of: call });
    }
    const { comp } = match.bound;
    const reason: Reason = { kind: 'default', of: match.bound };
    return this.equate(producer(VALUE, match.result), match.computation, comp.span, reason);
  }
}

function scrutineeOf(match: Match): Variable {
  const found = resolve(match.computation);
  return (found.head === 'producer' ? resolve(found.grade) : found) as Variable;
}

function waitOn(unknown: Variable, match: Match): void {
  if (unknown.waiting === undefined) unknown.waiting = [match];
  else unknown.waiting.push(match);
}
