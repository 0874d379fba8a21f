// The character classes and assertions of Rust's regex dialect, as JavaScript regex source.

/** `members` can go between brackets beside others; an `atom` stands only by itself. */
export type CharClass = { readonly members: string } | { readonly atom: string };

export const ANY = '[\\s\\S]';

const WORD = '\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}';
const UNICODE_CLASSES = { d: '\\p{Nd}', s: '\\p{White_Space}', w: WORD };
const ASCII_CLASSES = { d: '0-9', s: '\\t-\\r ', w: '0-9A-Za-z_' };

const POSIX_CLASSES: Readonly<Record<string, string>> = {
  alnum: '0-9A-Za-z',
  alpha: 'A-Za-z',
  ascii: '\\x00-\\x7f',
  blank: '\\t ',
  cntrl: '\\x00-\\x1f\\x7f',
  digit: ASCII_CLASSES.d,
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@\\[-`{-~',
  space: ASCII_CLASSES.s,
  upper: 'A-Z',
  word: ASCII_CLASSES.w,
  xdigit: '0-9A-Fa-f',
};

export function escapeCharacter(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

export function atomOf(set: CharClass): string {
  return 'atom' in set ? set.atom : `[${set.members}]`;
}

export function complement(set: CharClass): CharClass {
  return { atom: 'members' in set ? `[^${set.members}]` : `(?:(?!${set.atom})${ANY})` };
}

export function union(sets: readonly CharClass[]): CharClass {
  const members = sets.map((set) => ('members' in set ? set.members : '')).join('');
  const atoms = sets.flatMap((set) => ('atom' in set ? [set.atom] : []));
  // A lookahead, so that overlapping parts leave nothing to backtrack into.
  return atoms.length === 0 ? { members } : { atom: `(?:(?=[${members}]|${atoms.join('|')})${ANY})` };
}

export function combine(operator: string, left: CharClass, right: CharClass): CharClass {
  const [a, b] = [atomOf(left), atomOf(right)];
  if (operator === '&&') return { atom: `(?:(?=${b})${a})` };
  if (operator === '--') return { atom: `(?:(?!${b})${a})` };
  return { atom: `(?:(?=(?!${b})${a}|(?!${a})${b})${ANY})` };
}

/** V8's own flag would also let in the Kelvin sign and the long s. */
export function asciiCaseless(atom: string): string {
  const regex = new RegExp(atom, 'iu');
  const ascii = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  const members = ascii.filter((character) => regex.test(character)).map(escapeCharacter);
  return members.length > 0 ? `[${members.join('')}]` : atom;
}

export function perlClass(letter: 'd' | 's' | 'w', unicode: boolean): CharClass {
  return { members: (unicode ? UNICODE_CLASSES : ASCII_CLASSES)[letter] };
}

export function posixClass(name: string): CharClass | undefined {
  return Object.hasOwn(POSIX_CLASSES, name) ? { members: POSIX_CLASSES[name] as string } : undefined;
}

/** Rust takes a script by its bare name, and names in any case. V8 wants the exact spelling. */
export function propertyClass(written: string): CharClass | undefined {
  const spellings = (name: string): string[] => {
    const joined = name.trim().replace(/[ -]/g, '_');
    const lower = joined.toLowerCase();
    return [
      joined,
      lower,
      lower.replace(/(?:^|_)./g, (initial) => initial.toUpperCase()),
      joined.toUpperCase(),
    ];
  };
  if (!/^[\w -]+(?:[=:][\w -]+)?$/.test(written)) return undefined;
  const [value = '', property] = written.split(/[=:]/).reverse();
  const prefixes = property === undefined ? ['', 'Script='] : spellings(property).map((name) => `${name}=`);
  const candidates = prefixes.flatMap((prefix) => spellings(value).map((name) => `\\p{${prefix}${name}}`));
  const members = candidates.find(isValidSource);
  return members === undefined ? undefined : { members };
}

function isValidSource(source: string): boolean {
  try {
    return Boolean(new RegExp(source, 'u'));
  } catch {
    return false;
  }
}

/** `kind` is `b`, `B`, or a name that may follow `\b` in braces. */
export function wordAssertion(kind: string, unicode: boolean): string | undefined {
  const word = atomOf(perlClass('w', unicode));
  switch (kind) {
    case 'b':
      return `(?:(?<!${word})(?=${word})|(?<=${word})(?!${word}))`;
    case 'B':
      return `(?:(?<=${word})(?=${word})|(?<!${word})(?!${word}))`;
    case 'start':
      return `(?<!${word})(?=${word})`;
    case 'end':
      return `(?<=${word})(?!${word})`;
    case 'start-half':
      return `(?<!${word})`;
    case 'end-half':
      return `(?!${word})`;
    default:
      return undefined;
  }
}

export function lineAssertion(anchor: '^' | '$', crlf: boolean): string {
  if (!crlf) return anchor === '^' ? '(?<=^|\\n)' : '(?=\\n|$)';
  return `${anchor === '^' ? '(?<=^|[\\r\\n])' : '(?=[\\r\\n]|$)'}(?!(?<=\\r)\\n)`;
}
