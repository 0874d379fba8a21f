// The modes that a program has set in the terminal with escape sequences. It sets them once, when it starts, and
// not when it draws again, so a terminal that joins later has to be told them.

const ESCAPE = '\x1b';
/** A private mode set or reset, the keypad's two modes, and a full reset. */
const SETTING = new RegExp(`${ESCAPE}(?:\\[\\?([\\d;]{1,40})([hl])|([=>c]))`, 'g');
const LONGEST_SETTING = 44;
/** Cursor keys, wrapping, the cursor, alternate screens, the mouse, focus and paste, each as a terminal starts. */
const DEFAULTS = new Map<number, string>([
  ...[1, 47, 1047, 1049, 1000, 1002, 1003, 1004, 1006, 2004].map((mode) => [mode, 'l'] as const),
  ...[7, 25].map((mode) => [mode, 'h'] as const),
]);

export class ScreenModes {
  private readonly changed = new Map<number, string>();
  private hasApplicationKeypad = false;
  /** The end of the last chunk, if a sequence may have been cut there. */
  private unfinished = '';

  follow(bytes: Uint8Array): void {
    if (this.unfinished === '' && !bytes.includes(ESCAPE.charCodeAt(0))) return;
    const text = this.unfinished + Buffer.from(bytes).toString('latin1');
    for (const [, modes, setting = '', other] of text.matchAll(SETTING)) {
      if (other === 'c') this.reset();
      else if (other) this.hasApplicationKeypad = other === '=';
      for (const mode of modes?.split(';').map(Number) ?? []) {
        if ((DEFAULTS.get(mode) ?? setting) === setting) this.changed.delete(mode);
        else this.changed.set(mode, setting);
      }
    }
    const last = text.lastIndexOf(ESCAPE);
    this.unfinished = last >= 0 && text.length - last < LONGEST_SETTING ? text.slice(last) : '';
  }

  reset(): void {
    this.changed.clear();
    this.hasApplicationKeypad = false;
  }

  asSequences(): Buffer {
    const settings = [...this.changed].map(([mode, setting]) => `${ESCAPE}[?${mode}${setting}`);
    return Buffer.from(settings.join('') + (this.hasApplicationKeypad ? `${ESCAPE}=` : ''));
  }
}
