// Node stops ignoring signals before any of our code runs, so a run under `nohup` has to be told by its traces.

import { readSync } from 'node:fs';
import { isNullDevice } from './descriptors.ts';
import { isSystemError } from './libc.ts';
import { carries, ignoresSignal, signals } from './processes.ts';
import { ignoreSignals } from './terminal.ts';

let isIgnoring = false;

/** Whether this process ignores SIGHUP, and the programs that it starts must too. */
export const ignoresHangUp = (): boolean => isIgnoring;

/** For an entry point, before it starts any program. */
export function honourNohup(): void {
  if (ignoresSignal(process.ppid, signals.SIGHUP) || isNamedByShell() || hasUnreadableInput()) ignoreHangUp();
}

export function ignoreHangUp(): void {
  isIgnoring = true;
  ignoreSignals(signals.SIGHUP);
}

/** bash and zsh put the program that they start in `_`. Other programs pass on what they were given. */
function isNamedByShell(): boolean {
  const { _: program } = process.env;
  return program?.endsWith('/nohup') === true && !carries(process.ppid, `_=${program}`);
}

/** What GNU's `nohup` puts in the place of a terminal: /dev/null, open for writing alone. */
function hasUnreadableInput(): boolean {
  try {
    if (isNullDevice(0)) readSync(0, Buffer.alloc(1));
    return false;
  } catch (error) {
    return isSystemError(error, 'EBADF');
  }
}
