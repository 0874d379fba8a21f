// Ending what a session leaves behind. Each of its processes carries a mark in its environment, which
// finds it even after the engine has died; an engine that adopts orphans also finds those that shed it.

import { setTimeout as delay } from 'node:timers/promises';
import { allProcesses, carries, type ProcessInfo, processTrees, sendSignal, signals } from './processes.ts';

/** How long a process has between being asked to end and being killed. */
export const TERMINATION_GRACE_MS = 500;
/** A process stuck in the kernel outlives SIGKILL, and is not waited for. */
const GIVE_UP_MS = 2000;

export function markEntry(mark: string, role: 'owned' | 'detached'): string {
  return `RAL_SESSION_${mark}=${role}`;
}

/** Resolves with the processes that could not be ended. */
export async function endStrays(mark: string, adopted: () => number[] = () => []): Promise<ProcessInfo[]> {
  const owned = markEntry(mark, 'owned');
  const detached = markEntry(mark, 'detached');
  const asked = new Set<number>();
  const start = performance.now();
  for (let pause = 1; ; pause = Math.min(pause * 2, 25)) {
    const roots = [...adopted(), ...allProcesses().filter((pid) => carries(pid, owned))];
    const strays = processTrees(roots, ({ pid }) => carries(pid, detached));
    const waited = performance.now() - start;
    const reachable = strays.filter(({ pid }) => sendSignal(pid, 0) === 'sent');
    if (reachable.length === 0 || waited > GIVE_UP_MS) return strays;
    for (const { pid } of reachable) {
      if (waited > TERMINATION_GRACE_MS) sendSignal(pid, signals.SIGKILL);
      else if (!asked.has(pid)) {
        asked.add(pid);
        sendSignal(pid, signals.SIGTERM);
        sendSignal(pid, signals.SIGCONT);
      }
    }
    await delay(pause);
  }
}
