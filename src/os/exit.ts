// Ending this process without a trace on what it shares with others.

import { closeSync, fstatSync } from 'node:fs';

/**
 * An exiting Node puts back the terminal modes that it started with, which would undo a script's `stty` and
 * pull raw mode from under a pager that reads its output. It leaves closed descriptors alone.
 */
export function exitLeavingTerminal(status: number): never {
  for (const fd of [0, 1, 2]) if (fstatSync(fd).isCharacterDevice()) closeSync(fd);
  process.exit(status);
}

/** A shell that waits for this process stops its own script or loop only if the process died of the key. */
export function dieOfInterrupt(): void {
  process.removeAllListeners('SIGINT');
  process.kill(process.pid, 'SIGINT');
}
