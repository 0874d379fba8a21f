// An engine that is killed cannot end its commands, so a batch run inherits them. It cannot tell them from daemons
// by their parents, which are gone alike, and goes by what a daemon gives up: its POSIX session and its pipes.

import { statSync } from 'node:fs';
import { childrenOf, type ProcessInfo, processInfo, processTrees } from '../../os/processes.ts';
import { becomeSubreaper, reapIfEnded } from '../../os/reaper.ts';
import { endAll } from '../../os/strays.ts';

let inherited = (): number[] => [];

/** Call it once the engine has started, before it runs anything. Children that came earlier are left alone. */
export function inheritOrphans(): void {
  const own = childrenOf(process.pid);
  becomeSubreaper();
  process.on('SIGCHLD', () => {
    for (const pid of inherited()) reapIfEnded(pid);
  });
  inherited = () => childrenOf(process.pid).filter((pid) => !own.includes(pid));
}

export function endOrphanedCommands(): Promise<ProcessInfo[]> {
  const ours = processInfo(process.pid)?.session;
  const isDaemon = ({ pid, session }: ProcessInfo) => session !== ours && !writesToPipe(pid);
  return endAll(() => processTrees(inherited(), isDaemon));
}

function writesToPipe(pid: number): boolean {
  return [1, 2].some((fd) => {
    try {
      return statSync(`/proc/${pid}/fd/${fd}`).isFIFO();
    } catch {
      return false;
    }
  });
}
