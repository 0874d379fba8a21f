// A pattern as a graph of states, for the linear engine.

import { flagsOf, prefixOf } from './native.ts';
import { badPattern } from './parse.ts';
import { type CharSet, canBeEmpty, isAnchored, type Node, type Repeat, regexOf, type Tree } from './tree.ts';

const MAX_SIZE = 200_000;

export const ACCEPT = 0;
/** Consume a character of `sets[operand]`. */
export const CONSUME = 1;
/** Try `next`, then `other`. The operand numbers the fork. */
export const FORK = 2;
/** Note the position in slot `operand`. */
export const MARK = 3;
/** Go on only if `assertions[operand]` holds. */
export const ASSERT = 4;

export interface State {
  readonly action: typeof ACCEPT | typeof CONSUME | typeof FORK | typeof MARK | typeof ASSERT;
  readonly operand: number;
  next: number;
  other: number;
}

/** Remembers V8's answer for each character it is asked about. */
class SetTest {
  /** 0 for not asked yet, 1 for no, 2 for yes. */
  private readonly latin = new Uint8Array(256);
  private readonly others = new Map<number, boolean>();

  constructor(private readonly regex: RegExp) {}

  has(code: number): boolean {
    const known = code < 256 ? this.latin[code] : 0;
    return known === 0 ? this.ask(code) : known === 2;
  }

  private ask(code: number): boolean {
    const answer = this.others.get(code) ?? this.regex.test(String.fromCodePoint(code));
    if (code < 256) this.latin[code] = answer ? 2 : 1;
    else if (this.others.size < 4096) this.others.set(code, answer);
    return answer;
  }
}

export class Program {
  readonly states: State[] = [];
  readonly sets: SetTest[] = [];
  readonly assertions: RegExp[] = [];
  readonly entry: number;
  /** Two for each group. */
  readonly slots: number;
  readonly anchored: boolean;
  /** Finds the places where a match could begin. */
  readonly prefix: RegExp | undefined;
  forks = 0;
  private size = 0;
  private readonly setNumbers = new Map<string, number>();

  constructor(
    private readonly pattern: string,
    { root, groups }: Tree,
  ) {
    this.entry = this.compile(root, this.add(ACCEPT, 0, 0));
    this.slots = 2 * groups.length;
    this.anchored = isAnchored(root);
    const flags = flagsOf(root);
    const prefix = this.anchored ? '' : prefixOf(root);
    this.prefix = flags && prefix ? new RegExp(prefix, flags) : undefined;
  }

  /** The state that matches `node` and goes on to `next`. */
  private compile(node: Node, next: number): number {
    if (++this.size > MAX_SIZE) badPattern(this.pattern, 'it is too large once its counts are written out');
    switch (node.kind) {
      case 'set':
        return this.add(CONSUME, this.setNumber(node), next);
      case 'assertion':
        return this.add(ASSERT, this.assertions.push(new RegExp(node.source, 'uy')) - 1, next);
      case 'sequence':
        return node.parts.reduceRight((after, part) => this.compile(part, after), next);
      case 'choice':
        return node.parts
          .map((part) => this.compile(part, next))
          .reduceRight((other, first) => this.add(FORK, this.forks++, first, other));
      case 'group':
        return this.add(
          MARK,
          2 * node.index,
          this.compile(node.body, this.add(MARK, 2 * node.index + 1, next)),
        );
      case 'repeat':
        return this.repeat(node, next);
    }
  }

  private repeat({ body, min, max, greedy }: Repeat, exit: number): number {
    const optional = (round: number): number =>
      this.add(FORK, this.forks++, greedy ? round : exit, greedy ? exit : round);
    let entry = exit;
    let required = min;
    if (max === Infinity) {
      const loop = optional(exit);
      entry = this.compile(body, loop);
      (this.states[loop] as State)[greedy ? 'next' : 'other'] = entry;
      if (min > 0) required--;
      // Entering at the loop's own fork would rule out a first round that is empty.
      else entry = canBeEmpty(body) ? optional(entry) : loop;
    } else for (let i = min; i < max; i++) entry = optional(this.compile(body, entry));
    for (let i = 0; i < required; i++) entry = this.compile(body, entry);
    return entry;
  }

  private setNumber(set: CharSet): number {
    const key = `${set.ignoreCase}${set.source}`;
    const number = this.setNumbers.get(key) ?? this.sets.push(new SetTest(regexOf(set))) - 1;
    this.setNumbers.set(key, number);
    return number;
  }

  private add(action: State['action'], operand: number, next: number, other = 0): number {
    return this.states.push({ action, operand, next, other }) - 1;
  }
}
