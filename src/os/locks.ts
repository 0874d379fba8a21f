// Advisory locks on files. One ends when its file is closed, and so with its process.

import { constants } from 'node:os';
import { koffi, libc } from './libc.ts';

const LOCK_EX = 2;
const LOCK_NB = 4;
const LOCK_UN = 8;

const flock = libc<[number, number]>('int flock(int fd, int operation)');

/** False only if someone else has the lock: not every file system has locks. */
export function tryLock(fd: number): boolean {
  return flock(fd, LOCK_EX | LOCK_NB) === 0 || koffi().errno() !== constants.errno.EAGAIN;
}

export function unlock(fd: number): void {
  flock(fd, LOCK_UN);
}
