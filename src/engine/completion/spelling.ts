// Candidates as source text. Whatever a name holds, its spelling reads back as that name, and is safe to show.

import { isBareWord, isHomePath, isName } from '../../language/syntax/words.ts';
import { escapeUnprintable, quoteVisibly } from '../values/quote.ts';

export interface Spelling {
  readonly replacement: string;
  /** The length of its closing quote, if it has one. */
  readonly closer: number;
}

export function bare(replacement: string): Spelling {
  return { replacement, closer: 0 };
}

/** A leading `~/` stays the home directory. */
export function spellWord(word: string): Spelling {
  const isHome = isHomePath(word);
  const rest = isHome ? word.slice(1) : word;
  if ((isBareWord(rest) || rest === '') && !/[*?]/.test(rest)) return bare(word);
  if (isHome) return { replacement: `"~${escapeUnprintable(rest.replace(/[\\"$!]/g, '\\$&'))}"`, closer: 1 };
  const replacement = quoteVisibly(word);
  return { replacement, closer: replacement.search(/[^#]/) + 1 };
}

/** A file in the working directory must not pass for an option, or for the home directory. */
export function asRelativePath(path: string): string {
  return /^(?:[-~]|xdg:)/.test(path) ? `./${path}` : path;
}

export function spellField(name: string): Spelling {
  return bare(`${isName(name) ? name : quoteVisibly(name)}]`);
}
