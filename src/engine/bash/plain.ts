// Most sources only run programs. Such a plain source needs none of the carried functions, which can take
// bash longer to read and print than all the rest. The test is not a parser: whatever it doubts is not plain.

import type { Environment } from '../environment.ts';
import { type Definitions, importedFunction } from './state.ts';

/** Keywords, and the builtins that run other commands or touch functions, aliases, traps or settings. */
const FAR_REACHING = new Set(
  `case coproc for function if select time until while
   . alias builtin command compgen complete declare enable eval exec fc jobs mapfile popd pushd dirs readarray
   readonly set shopt source trap type typeset ulimit umask unalias unset`.split(/\s+/),
);

/** A function's definition, an expansion that can run commands or end the shell, or `export -f`. */
const DOUBTFUL = /\([ \t\\\n]*\)|\$\{|BASH_|DIRSTACK|\bexport\b(?! \w+=)/;
/** A command can start only after one of these. Splitting inside quotes as well only raises more doubt. */
const SEPARATOR = /[;&|()`\n]/;
const LITERAL_FIRST_WORD = /^[ \t]*(?:([\w./+-]+)(?:[ \t]|$)|$)/;
const LONGEST_PLAIN_SOURCE = 8192;

export function isPlain(source: string, definitions: Definitions, environment: Environment): boolean {
  const { functionNames, exportedFunctions, aliasNames } = definitions;
  if (source.length > LONGEST_PLAIN_SOURCE || DOUBTFUL.test(source)) return false;
  if (exportedFunctions.size > 0 || functionNames.has('command_not_found_handle')) return false;
  for (const name of environment.names()) if (name === 'BASH_ENV' || importedFunction(name)) return false;
  return source.split(SEPARATOR).every((command) => {
    const match = LITERAL_FIRST_WORD.exec(command);
    const word = match?.[1] ?? '';
    return match !== null && !FAR_REACHING.has(word) && !functionNames.has(word) && !aliasNames.has(word);
  });
}
