// Which names answer what was typed, and in what order. Case matters only if the typed text has a capital.

import { SUSPEND, spend } from '../machine/registers.ts';
import type { Steps } from '../machine/steps.ts';
import { List } from '../values/list.ts';
import { orderOf } from '../values/sort.ts';

export interface Candidate {
  /** The end of the word: what is matched, and what a menu shows. */
  readonly name: string;
  /** The word may go on, as after a directory or `--option=`. */
  readonly open?: boolean;
}

const WORD_BREAK = /[-_./ ]/;

function folding(typed: string): (name: string) => string {
  return typed === typed.toLowerCase() ? (name) => name.toLowerCase() : (name) => name;
}

/** In alphabetical order. */
export function* byPrefix<C extends Candidate>(candidates: readonly C[], typed: string): Steps<C[]> {
  const fold = folding(typed);
  return yield* ranked(candidates, (name) =>
    fold(name).startsWith(typed) ? `${name.toLowerCase()}\0${name}` : undefined,
  );
}

/** Those that have the typed characters in order, the closest first. */
export function* fuzzily<C extends Candidate>(candidates: readonly C[], typed: string): Steps<C[]> {
  const fold = folding(typed);
  const characters = [...typed];
  return yield* ranked(candidates, (name) => {
    const distance = distanceOf(fold(name), typed, characters);
    return distance === undefined
      ? undefined
      : String.fromCharCode(distance, Math.min(name.length, 999)) + name;
  });
}

/** Each gap between the typed characters costs, and more so if it ends in the middle of a word. */
function distanceOf(name: string, typed: string, characters: readonly string[]): number | undefined {
  const cost = (at: number) => (at === 0 || WORD_BREAK.test(name[at - 1] as string) ? 2 : 3);
  const whole = name.indexOf(typed);
  if (whole >= 0) return cost(whole) - 2;
  let distance = 0;
  let from = 0;
  for (const character of characters) {
    const at = name.indexOf(character, from);
    if (at < 0) return undefined;
    if (at > from) distance += cost(at);
    from = at + character.length;
  }
  return distance;
}

/** Sorts by a key, and keeps one of each name that has a key. */
function* ranked<C extends Candidate>(
  candidates: readonly C[],
  keyOf: (name: string) => string | undefined,
): Steps<C[]> {
  const kept: C[] = [];
  const keys: string[] = [];
  for (const candidate of candidates) {
    if (spend(2)) yield SUSPEND;
    const key = keyOf(candidate.name);
    if (key === undefined) continue;
    kept.push(candidate);
    keys.push(key);
  }
  const sorted = Array.from(yield* orderOf(List.of(keys)), (index) => kept[index] as C);
  return sorted.filter(({ name }, index) => name !== sorted[index - 1]?.name);
}
