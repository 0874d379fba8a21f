// The one owner of `waitpid`. SIGCHLD says that something changed; signals coalesce, so each one sweeps.

import { lazy } from './lazy.ts';
import { checked, libc } from './libc.ts';

const WNOHANG = 1;
const WUNTRACED = 2;
const PR_SET_CHILD_SUBREAPER = 36;

const waitpid = libc<[number, Int32Array, number]>('int waitpid(int pid, void *status, int options)');
const prctl = libc<[number, number, number, number, number]>(
  'int prctl(int option, long a, long b, long c, long d)',
);

export type ProcessChange =
  | { readonly kind: 'exited'; readonly code: number }
  | { readonly kind: 'killed'; readonly signal: number }
  | { readonly kind: 'stopped'; readonly signal: number };

const children = new Map<number, (change: ProcessChange) => void>();
const abandoned = new Set<number>();
const status = new Int32Array(1);
let everyChildIsOurs = false;

/** A signal listener does not keep Node alive, so this timer does while there are children. */
const keepAlive = lazy(() => {
  process.on('SIGCHLD', reap);
  return setInterval(reap, 2 ** 30).unref();
});

/**
 * For an entry point whose process holds one session and nothing else. In anyone else's process,
 * waiting for any child would steal the ones that Node started.
 */
export function claimAllChildren(): void {
  everyChildIsOurs = true;
}

/** Makes orphaned descendants our children, if this process is ours to do that with. */
export function adoptOrphans(): boolean {
  if (everyChildIsOurs) {
    keepAlive();
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0));
  }
  return everyChildIsOurs;
}

/** Starts a child, once its end can no longer be missed, and reports its stops and that end. */
export function watchChild(start: () => number, onChange: (change: ProcessChange) => void): number {
  const timer = keepAlive();
  const pid = start();
  children.set(pid, onChange);
  timer.ref();
  return pid;
}

/** Goes on reaping a child that nobody waits for, without keeping Node alive for it. */
export function abandonChild(pid: number): void {
  if (!children.delete(pid)) return;
  abandoned.add(pid);
  if (children.size === 0) keepAlive().unref();
}

export function reap(): void {
  for (const target of everyChildIsOurs ? [-1] : [...children.keys(), ...abandoned]) {
    for (let pid = waitFor(target); pid > 0; pid = waitFor(target)) {
      const change = decodeStatus(status[0] as number);
      const onChange = children.get(pid);
      if (change.kind !== 'stopped') {
        children.delete(pid);
        abandoned.delete(pid);
      }
      onChange?.(change);
    }
  }
  if (children.size === 0) keepAlive().unref();
}

function waitFor(target: number): number {
  return waitpid(target, status, WNOHANG | WUNTRACED);
}

function decodeStatus(word: number): ProcessChange {
  const low = word & 0x7f;
  const high = (word >> 8) & 0xff;
  if (low === 0) return { kind: 'exited', code: high };
  return low === 0x7f ? { kind: 'stopped', signal: high } : { kind: 'killed', signal: low };
}
