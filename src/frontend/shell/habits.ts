// What people bring from other shells: `cd` alone, `cd -`, and lines that are really bash.

import type { Report } from '../../protocol/frames.ts';
import { outline, type Token } from './editor/syntax.ts';

/** Only as the first statement: later, the line itself may have changed what the previous directory is. */
const CD_BACK = /^(\s*cd)\s+-(?=[ \t]*(?:$|[;\n]|#))/;
const SYNTAX_CODE = /^[LP]/;
/** The hints for a bash builtin, a pattern that was not expanded, and an exported variable. */
const BASH_HINT = /`posix |!\{glob |!\{env\}\[/;

/** The line with `~` after each `cd` that is a whole statement. */
export function withHome(line: string): string {
  if (!/\bcd[ \t]*(?:$|[;\n#])/.test(line)) return line;
  const { tokens } = outline(line);
  const isBreak = (token?: Token) => token === undefined || token.kind === ';' || token.kind === 'newline';
  return tokens.reduceRight((text, { kind, value, depth, end }, index) => {
    const isAlone = depth === 0 && isBreak(tokens[index - 1]) && isBreak(tokens[index + 1]);
    return isAlone && kind === 'word' && value === 'cd' ? `${text.slice(0, end)} ~${text.slice(end)}` : text;
  }, line);
}

/** The line with `variable` in the place of the `-` of a leading `cd -`, if it has one. */
export function withPrevious(line: string, variable: string): string | undefined {
  return CD_BACK.test(line) ? line.replace(CD_BACK, (_, cd) => `${cd} $${variable}`) : undefined;
}

export function failedAsBash({ kind, status, diagnostics: [first] }: Report): boolean {
  if (first === undefined || status === 0) return false;
  return (kind === 'static' && SYNTAX_CODE.test(first.code)) || BASH_HINT.test(first.hint ?? '');
}
