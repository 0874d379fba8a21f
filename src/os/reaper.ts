// The one owner of `waitpid`. SIGCHLD says that something changed; signals coalesce, so each one sweeps.

import { lazy } from './lazy.ts';
import { libc } from './libc.ts';
import { becomeSubreaper } from './privileges.ts';
import { keepSpareDescriptor } from './processes.ts';
import { Vigil } from './vigil.ts';

const WNOHANG = 1;
const WUNTRACED = 2;
const WAIT_OPTIONS = WNOHANG | WUNTRACED;
const WEXITED = 4;
const WNOWAIT = 0x1000000;
const P_ALL = 0;
const ANY_CHILD = -1;
/** Where `siginfo_t` has its `si_pid`, in 32-bit words. */
const PID_WORD = 4;

const waitpid = libc<[number, Int32Array, number]>('int waitpid(int pid, void *status, int options)');
const waitid = libc<[number, number, Int32Array, number]>(
  'int waitid(int type, int id, void *info, int options)',
);

export type ProcessChange =
  | {
      readonly kind: 'exited';
      readonly code: number;
      /** From a sandbox, whose processes are reaped before the engine can see whether they handled SIGINT. */
      readonly handledInterrupt?: boolean;
    }
  | { readonly kind: 'killed'; readonly signal: number }
  | { readonly kind: 'stopped'; readonly signal: number };

const children = new Map<number, (change: ProcessChange) => void>();
const abandoned = new Set<number>();
const status = new Int32Array(1);
const childInfo = new Int32Array(32);
const lastExit = new Vigil();
let willLook = false;
let everyChildIsOurs = false;
let adoptsOrphans = false;
/** Children that are being started, whose pids are not known yet. A sweep is put off until there are none. */
let expected = 0;
let isSweepOwed = false;

/** A signal listener does not keep Node alive, so this timer does while there are children. */
const keepAlive = lazy(() => {
  keepSpareDescriptor();
  process.on('SIGCHLD', reap);
  return setInterval(reap, 2 ** 30).unref();
});

/** A process that is all ours is ended by its entry point. */
function letNodeEnd(): void {
  if (!everyChildIsOurs && children.size === 0) keepAlive().unref();
}

/**
 * For an entry point whose process holds one session and nothing else. In anyone else's process,
 * waiting for any child would steal the ones that Node started.
 */
export function claimAllChildren(): void {
  everyChildIsOurs = true;
}

export const ownsEveryChild = (): boolean => everyChildIsOurs;

/** Makes orphaned descendants our children, if this process is ours to do that with. */
export function adoptOrphans(): boolean {
  if (everyChildIsOurs) {
    keepAlive();
    becomeSubreaper();
    adoptsOrphans = true;
  }
  return everyChildIsOurs;
}

/** For an adopted child, of which nobody wants news. */
export function reapIfEnded(pid: number): void {
  waitpid(pid, status, WNOHANG);
}

/** Starts a child, once its end can no longer be missed, and reports its stops and that end. */
export function watchChild(start: () => number, onChange: (change: ProcessChange) => void): number {
  const timer = keepAlive();
  const pid = start();
  children.set(pid, onChange);
  timer.ref();
  return pid;
}

/** Call before another thread starts a child, and call the result once that child is watched or has failed to start. */
export function expectChild(): () => void {
  keepAlive();
  expected++;
  return () => {
    if (--expected === 0 && isSweepOwed) reap();
  };
}

/** Goes on reaping a child that nobody waits for, without keeping Node alive for it. */
export function abandonChild(pid: number): void {
  if (!children.delete(pid)) return;
  abandoned.add(pid);
  letNodeEnd();
}

/** If one child is left, it is about to end. That is noticed sooner by looking than by waiting to be told. */
export function expectLastExit(): void {
  // Once in a turn of the event loop, or one pipeline could lead straight to the next and no cancel be heard.
  if (!willLook) setImmediate(lookForLastExit);
  willLook = true;
}

function lookForLastExit(): void {
  willLook = false;
  if (children.size === 1 && expected === 0) lastExit.hold('exit', reap);
}

export function reap(): void {
  isSweepOwed = expected > 0;
  if (isSweepOwed) return;
  if (everyChildIsOurs) collect(ANY_CHILD);
  else for (const pid of changedChildren()) collect(pid);
  letNodeEnd();
}

function collect(target: number): void {
  for (let pid = waitFor(target); pid > 0; pid = waitFor(target)) {
    const change = decodeStatus(status[0] as number);
    const onChange = children.get(pid);
    if (change.kind !== 'stopped') {
      children.delete(pid);
      abandoned.delete(pid);
    }
    lastExit.heard();
    onChange?.(change);
    if (children.size + abandoned.size === 0 && !adoptsOrphans) return;
  }
}

/** Ours that may have changed. The kernel names them one by one, until one of Node's own is in the way. */
function* changedChildren(): Generator<number> {
  while (waitid(P_ALL, 0, childInfo, WAIT_OPTIONS | WEXITED | WNOWAIT) === 0) {
    const pid = childInfo[PID_WORD] as number;
    if (pid === 0) return;
    if (!children.has(pid) && !abandoned.has(pid)) return yield* [...children.keys(), ...abandoned];
    yield pid;
  }
}

function waitFor(target: number): number {
  return waitpid(target, status, WAIT_OPTIONS);
}

function decodeStatus(word: number): ProcessChange {
  const low = word & 0x7f;
  const high = (word >> 8) & 0xff;
  if (low === 0) return { kind: 'exited', code: high };
  return low === 0x7f ? { kind: 'stopped', signal: high } : { kind: 'killed', signal: low };
}
