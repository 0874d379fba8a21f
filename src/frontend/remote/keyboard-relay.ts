// The person's terminal while a far one has the use of it: raw, with every key passed on.

import { isReadable } from '../../os/descriptors.ts';
import { Inlet, readOnce } from '../../os/flow.ts';
import { isCanonical, type Modes, readModes, transparentModes, writeModes } from '../../os/terminal.ts';
import type { FarEnd } from './local-end.ts';

const INTERRUPT_KEY = 0x03;
const END_OF_FILE_KEY = Buffer.from('\x04');
/** Ctrl-], three times running within a second, cuts the link whatever state it is in. */
const ESCAPE_KEY = 0x1d;
const ESCAPE_PRESSES = 3;
const ESCAPE_MS = 1000;
/** Any more stays in the terminal, and follows as ordinary input. */
const TYPED_AHEAD_BYTES = 4096;

export class KeyboardRelay {
  private readonly inlet: Inlet;
  private former: Modes | undefined;
  private escapes: number[] = [];

  constructor(
    private readonly terminal: number,
    private readonly far: FarEnd,
  ) {
    this.inlet = new Inlet(terminal, this.pass);
  }

  get isActive(): boolean {
    return this.former !== undefined;
  }

  /** Returns the keys that were waiting. */
  take(): Buffer {
    const keys: Buffer[] = [];
    const modes = this.isActive ? undefined : readModes(this.terminal);
    if (modes === undefined) return Buffer.concat(keys);
    const gather = (inLines: boolean) => {
      for (let size = 0; size < TYPED_AHEAD_BYTES && isReadable(this.terminal); ) {
        const bytes = readOnce(this.terminal);
        if (bytes === undefined || (bytes.length === 0 && !inLines)) return;
        keys.push(bytes.length === 0 ? END_OF_FILE_KEY : Buffer.from(bytes));
        size += Math.max(1, bytes.length);
      }
    };
    // Whole lines first: once the modes change, a Ctrl-D among them could not be told from a NUL.
    if (isCanonical(modes)) gather(true);
    writeModes(this.terminal, transparentModes(modes));
    gather(false);
    this.former = modes;
    this.inlet.open();
    return Buffer.concat(keys);
  }

  release(adjust = (modes: Modes) => modes): void {
    this.inlet.shut();
    if (this.former) writeModes(this.terminal, adjust(this.former));
    this.former = undefined;
  }

  private readonly pass = (keys: Buffer): void => {
    const { far } = this;
    far.input.terminal.write(keys);
    if (keys.includes(INTERRUPT_KEY)) for (const key of keys) if (key === INTERRUPT_KEY) far.noteInterrupt();
    if (keys.every((key) => key === ESCAPE_KEY)) {
      const now = performance.now();
      this.escapes = [...this.escapes.filter((at) => now - at < ESCAPE_MS), ...Array.from(keys, () => now)];
      if (this.escapes.length >= ESCAPE_PRESSES) far.cut('the link was cut with Ctrl-]');
    } else this.escapes.length = 0;
  };
}
