// Keys by name, as the bytes that an xterm sends for them.

const PLAIN: Readonly<Record<string, string>> = {
  enter: '\r',
  tab: '\t',
  escape: '\x1b',
  backspace: '\x7f',
  space: ' ',
};
/** The last byte of the sequence. */
const LETTERED: Readonly<Record<string, string>> = {
  ...{ up: 'A', down: 'B', right: 'C', left: 'D', home: 'H', end: 'F' },
  ...{ f1: 'P', f2: 'Q', f3: 'R', f4: 'S' },
};
const NUMBERED: Readonly<Record<string, number>> = {
  ...{ insert: 2, delete: 3, pageup: 5, pagedown: 6 },
  ...{ f5: 15, f6: 17, f7: 18, f8: 19, f9: 20, f10: 21, f11: 23, f12: 24 },
};
const ALIASES: Readonly<Record<string, string>> = { return: 'enter', esc: 'escape', del: 'delete' };
const MODIFIERS: Readonly<Record<string, number>> = { shift: 1, alt: 2, ctrl: 4 };
const KEY_NAME = /^((?:(?:ctrl|alt|shift)[-+])*)(.+)$/is;

const lookUp = <T>(table: Readonly<Record<string, T>>, name: string) =>
  Object.hasOwn(table, name) ? table[name] : undefined;

/** `inApplicationMode` is the terminal's cursor key mode, which full-screen programs switch on. */
export function keySequence(key: string, inApplicationMode: boolean): string {
  const [, prefix = '', base = ''] = KEY_NAME.exec(key) ?? [];
  const modifiers = prefix
    .toLowerCase()
    .split(/[-+]/)
    .reduce((bits, name) => bits | (MODIFIERS[name] ?? 0), 0);
  const spelled = base.toLowerCase().replace(/^arrow|(?<=^page)[-_]/, '');
  const name = lookUp(ALIASES, spelled) ?? spelled;
  const [letter, number] = [lookUp(LETTERED, name), lookUp(NUMBERED, name)];
  if (letter && modifiers) return `\x1b[1;${modifiers + 1}${letter}`;
  if (letter) return `\x1b${inApplicationMode || letter >= 'P' ? 'O' : '['}${letter}`;
  if (number) return `\x1b[${number}${modifiers ? `;${modifiers + 1}` : ''}~`;
  if (name === 'tab' && modifiers === MODIFIERS.shift) return '\x1b[Z';
  const plain = lookUp(PLAIN, name) ?? ([...base].length === 1 ? base : undefined);
  const shifted = modifiers & 1 ? plain?.toUpperCase() : plain;
  const sent = modifiers & 4 ? withControl(shifted) : shifted;
  if (sent !== undefined) return modifiers & 2 ? `\x1b${sent}` : sent;
  const names = [PLAIN, LETTERED, NUMBERED].flatMap(Object.keys).join(', ');
  throw new TypeError(
    `there is no key ${JSON.stringify(key)}; a key is one character or one of ${names}, after any of ctrl-, alt- and shift-`,
  );
}

function withControl(character = ''): string | undefined {
  return /^[a-z@[\\\]^_ ]$/i.test(character)
    ? String.fromCharCode(character.charCodeAt(0) & 0x1f)
    : undefined;
}
