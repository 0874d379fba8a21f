// Whether nothing but a shortage in the system could stop a program from starting: it is a binary that has started
// before and is unchanged, in a directory that can be entered, with arguments far below the kernel's limit.

import { closeSync, constants, openSync, readSync } from 'node:fs';
import { isSystemError, libc } from './libc.ts';
import type { SpawnRequest } from './spawn.ts';

const ELF_MAGIC = '\x7fELF';
/** The kernel takes at least twice this. */
const SAFE_BYTES = 64 * 1024;
/** A pointer and a NUL. */
const BYTES_PER_STRING = 9;
const MOST_PROGRAMS = 256;
const AT_FDCWD = -100;
const STATX_CTIME_AND_INODE = 0x180;
/** Where `struct statx` has the inode, the seconds and nanoseconds of the last change, and the device, in words. */
const STATE_WORDS = [8, 9, 24, 26, 34, 35];

// Node's own `stat` makes four dates, which takes longer than the call.
const statx = libc<[number, string, number, number, Int32Array]>(
  'int statx(int directory, const char *path, int flags, unsigned int mask, void *stats)',
);
const access = libc<[string, number]>('int access(const char *path, int mode)');

const stats = new Int32Array(64);
const look = (path: string) => statx(AT_FDCWD, path, 0, STATX_CTIME_AND_INODE, stats) === 0;

/** By path, each file as it was when it started. A script has no entry that counts, since its interpreter may go. */
const started = new Map<string, Int32Array | undefined>();

export function noteStarted(path: string): void {
  if (started.has(path)) return;
  if (started.size === MOST_PROGRAMS) started.clear();
  started.set(path, look(path) && isBinary(path) ? stats.slice() : undefined);
}

export function isSureToStart({ path, argv, environment, cwd }: SpawnRequest): boolean {
  const before = started.get(path);
  if (before === undefined) return false;
  let size = environment.bytes.length + environment.pointers.byteLength;
  for (const arg of argv) size += 3 * arg.length + BYTES_PER_STRING;
  if (size > SAFE_BYTES || access(cwd, constants.X_OK) !== 0) return false;
  const isUnchanged = look(path) && STATE_WORDS.every((word) => stats[word] === before[word]);
  if (!isUnchanged) started.delete(path);
  return isUnchanged;
}

function isBinary(path: string): boolean {
  const start = Buffer.alloc(ELF_MAGIC.length);
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    readSync(fd, start);
  } catch (error) {
    if (!isSystemError(error)) throw error;
  }
  if (fd !== undefined) closeSync(fd);
  return start.toString('latin1') === ELF_MAGIC;
}
