// "Did you mean": the names closest to one that was not found.

import { distance } from 'fastest-levenshtein';

const MOST_SUGGESTIONS = 3;
const MOST_EDITS = 3;
/** Edit distance takes quadratic time, and nobody types a longer name. */
const LONGEST_WORD = 256;

/** Up to three candidates that tie for closest, in alphabetical order; none when all are far off. */
export function nearest(word: string, candidates: Iterable<string>): string[] {
  if (word.length > LONGEST_WORD) return [];
  const wanted = fold(word);
  let fewestEdits = Math.min(MOST_EDITS, Math.floor((word.length + 1) / 3));
  const best = new Set<string>();
  for (const candidate of candidates) {
    if (candidate === word || Math.abs(candidate.length - word.length) > fewestEdits) continue;
    const folded = fold(candidate);
    const edits = differByOneSwap(wanted, folded) ? 1 : distance(wanted, folded);
    if (edits > fewestEdits) continue;
    if (edits < fewestEdits) best.clear();
    fewestEdits = edits;
    best.add(candidate);
  }
  return [...best].sort().slice(0, MOST_SUGGESTIONS);
}

function fold(name: string): string {
  return name.toLowerCase().replaceAll('_', '-');
}

/** Two neighbouring letters in the wrong order are one slip, though Levenshtein counts two. */
function differByOneSwap(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (
    at + 1 < a.length && a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2)
  );
}
