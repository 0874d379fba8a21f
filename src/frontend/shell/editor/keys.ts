// From a terminal's bytes to keys. Node's decoder will not do: it types out the tail of any control
// sequence that it does not know, and it cannot say how far it is safe to read.

import { StringDecoder } from 'node:string_decoder';

export type Key =
  /** One character, or a chord in the notation of key bindings, such as `ctrl-alt-left`. */
  { readonly kind: 'key'; readonly name: string } | { readonly kind: 'paste'; readonly text: string };

const ESCAPE = '\x1b';
const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';

const CONTROLS: Readonly<Record<string, string>> = {
  '\r': 'enter',
  '\n': 'enter',
  '\t': 'tab',
  '\b': 'backspace',
  '\x7f': 'backspace',
  '\0': 'ctrl-space',
  [ESCAPE]: 'escape',
};

// biome-ignore format: a table
const BY_LETTER: Readonly<Record<string, string>> = {
  A: 'up', B: 'down', C: 'right', D: 'left', H: 'home', F: 'end', M: 'enter', Z: 'shift-tab',
  P: 'f1', Q: 'f2', R: 'f3', S: 'f4',
};

// biome-ignore format: a table
const BY_NUMBER: Readonly<Record<string, string>> = {
  1: 'home', 3: 'delete', 4: 'end', 5: 'page-up', 6: 'page-down', 7: 'home', 8: 'end',
  11: 'f1', 12: 'f2', 13: 'f3', 14: 'f4', 15: 'f5', 17: 'f6', 18: 'f7', 19: 'f8', 20: 'f9', 21: 'f10',
  23: 'f11', 24: 'f12',
};

/** After an Escape: the start of a CSI or SS3 sequence, or of a string such as an answer to a colour query. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it reads
const UNFINISHED = /^\x1b{1,2}(?:\[[ -?]*|O[\d;]*|\](?:\d[ -~]*\x1b?)?)?$/;

export function isCharacter(name: string): boolean {
  return name.length === ((name.codePointAt(0) as number) > 0xffff ? 2 : 1);
}

export class KeyDecoder {
  private readonly utf8 = new StringDecoder('utf8');
  private sequence = '';
  private pasted: string[] | undefined;

  /** An Escape has come, and only a pause can tell whether it was a key. */
  get isUndecided(): boolean {
    return this.pasted === undefined && this.sequence !== '';
  }

  /** How many bytes can be read without passing the end of a key. */
  get appetite(): number {
    return this.pasted ? PASTE_END.length - this.sequence.length : 1;
  }

  push(bytes: Buffer): Key[] {
    const keys: Key[] = [];
    for (const character of this.utf8.write(bytes)) {
      this.sequence += character;
      if (this.pasted) {
        if (this.sequence === PASTE_END) keys.push(...this.flush());
        else if (!PASTE_END.startsWith(this.sequence)) {
          const kept = character === ESCAPE ? ESCAPE : '';
          this.pasted.push(kept ? this.sequence.slice(0, -1) : this.sequence);
          this.sequence = kept;
        }
      } else if (this.sequence === PASTE_START) {
        this.pasted = [];
        this.sequence = '';
      } else if (!UNFINISHED.test(this.sequence)) keys.push(...this.flush());
    }
    return keys;
  }

  /** Takes what has come so far as complete. */
  flush(): Key[] {
    const { sequence, pasted } = this;
    this.sequence = '';
    this.pasted = undefined;
    // The terminal swaps CR and LF for us, so this is where CRLF ends up.
    if (pasted) return [{ kind: 'paste', text: pasted.join('').replace(/\n\r|\r/g, '\n') }];
    return namesOf(sequence).map((name) => ({ kind: 'key', name }));
  }
}

/** None, for a sequence that is no key. */
function namesOf(sequence: string): string[] {
  if (sequence === '') return [];
  if (isCharacter(sequence)) return [nameOfCharacter(sequence)];
  const rest = sequence.slice(1);
  if (rest.startsWith(ESCAPE)) return ['escape', ...namesOf(rest)];
  if (isCharacter(rest)) return [withModifiers(nameOfCharacter(rest), 3)];
  const [, parameters = '', final = ''] = /^[[O]([\d;]*)([A-Zu~])$/.exec(rest) ?? [];
  const [first = '', modifiers = '1', third = ''] = parameters.split(';');
  const code = final === 'u' ? first : first === '27' ? third : '';
  let name = final === '~' ? BY_NUMBER[first] : first <= '1' ? BY_LETTER[final] : undefined;
  if (code !== '' && Number(code) < 0x80) name = nameOfCharacter(String.fromCharCode(Number(code)));
  return name === undefined ? [] : [withModifiers(name, Number(modifiers))];
}

function nameOfCharacter(character: string): string {
  const code = character.charCodeAt(0);
  return (
    CONTROLS[character] ??
    (code < 0x20 ? `ctrl-${String.fromCharCode(code + 0x40).toLowerCase()}` : character)
  );
}

/** Terminals send one more than the sum of 1 for Shift, 2 for Alt and 4 for Ctrl. */
function withModifiers(name: string, modifiers: number): string {
  const bits = Math.max(0, modifiers - 1);
  const key = name.replace(/^ctrl-/, '');
  return `${bits & 4 || key !== name ? 'ctrl-' : ''}${bits & 2 ? 'alt-' : ''}${bits & 1 ? 'shift-' : ''}${key}`;
}
