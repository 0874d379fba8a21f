// Opening files for redirects. A FIFO with no other end suspends the fiber, never the thread.

import { closeSync, constants, fstatSync, openSync, statSync } from 'node:fs';
import { isReadable, makeBlocking } from '../../os/descriptors.ts';
import { isSystemError } from '../../os/libc.ts';
import { watchDescriptor } from '../../os/readiness.ts';
import { context } from '../context.ts';
import { fail, orFail } from '../halt.ts';
import { until } from '../machine/fiber.ts';
import type { Steps } from '../machine/steps.ts';
import { pathFor } from '../paths.ts';

const { O_RDONLY, O_WRONLY, O_CREAT, O_TRUNC, O_APPEND, O_NONBLOCK, O_NOCTTY } = constants;

const CONTROLLING_TERMINAL = 0x500;
/** Nothing signals that a FIFO has gained a reader. */
const FIFO_RETRY_MS = 2;

function open(path: string, flags: number): number {
  // The device is known by its number, since it has many paths.
  const isDenied = context().foreground?.terminal === undefined;
  if (isDenied && statSync(path, { throwIfNoEntry: false })?.rdev === CONTROLLING_TERMINAL)
    fail('/dev/tty: this turn has no terminal');
  const fd = openSync(path, flags | O_NONBLOCK | O_NOCTTY);
  if (!fstatSync(fd).isFile()) makeBlocking(fd);
  return fd;
}

/** The caller closes the descriptor. */
export function* openForReading(written: string, what = `cannot read \`${written}\``): Steps<number> {
  const fd = orFail(what, () => open(pathFor('read', written), O_RDONLY));
  try {
    const stats = fstatSync(fd);
    if (stats.isDirectory()) fail(`${what}: it is a directory`);
    // Until a writer has come, a read would report the end of input.
    if (stats.isFIFO()) {
      yield* until(
        () => isReadable(fd),
        (wake) => watchDescriptor(fd, 'readable', wake),
      );
    }
    return fd;
  } catch (halt) {
    closeSync(fd);
    throw halt;
  }
}

/** The caller closes the descriptor. */
export function* openForWriting(written: string, mode: 'stream' | 'append'): Steps<number> {
  const path = pathFor('write', written);
  let fd = -1;
  const opened = () => {
    try {
      fd = open(path, O_WRONLY | O_CREAT | (mode === 'append' ? O_APPEND : O_TRUNC));
    } catch (error) {
      if (!isSystemError(error, 'ENXIO') || !statSync(path).isFIFO()) throw error;
    }
    return fd >= 0;
  };
  yield* until(
    () => orFail(`cannot write \`${written}\``, opened),
    (wake) => {
      const timer = setTimeout(wake, FIFO_RETRY_MS);
      return () => clearTimeout(timer);
    },
  );
  return fd;
}
