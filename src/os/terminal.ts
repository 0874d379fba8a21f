// A terminal's modes.

import { libc } from './libc.ts';
import { processInfo } from './processes.ts';

const TCSANOW = 0;
const TERMIOS_BYTES = 64;

const tcgetattr = libc<[number, Buffer]>('int tcgetattr(int fd, void *modes)');
const tcsetattr = libc<[number, number, Buffer]>('int tcsetattr(int fd, int when, void *modes)');

/** Returns a function that puts today's modes back, unless the terminal has passed to someone else by then. */
export function rememberModes(terminal: number): () => void {
  const modes = Buffer.alloc(TERMIOS_BYTES);
  const known = tcgetattr(terminal, modes) === 0;
  return () => {
    if (known && processInfo(process.pid)?.inForeground) tcsetattr(terminal, TCSANOW, modes);
  };
}
