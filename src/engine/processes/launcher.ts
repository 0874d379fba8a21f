// The one way that the engine starts, signals and hears of processes.

import { lazy } from '../../os/lazy.ts';
import {
  isStillRunning,
  knownGroupMembers,
  type ProcessInfo,
  processInfo,
  processTrees,
  sendSignal,
  signals,
} from '../../os/processes.ts';
import { abandonChild, type ProcessChange, watchChild } from '../../os/reaper.ts';
import { type JobPlace, type Placement, StringTable, spawnProcess } from '../../os/spawn.ts';
import { markEntry } from '../../os/strays.ts';
import type { Environment } from '../environment.ts';

export interface LaunchRequest {
  readonly path: string;
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly environment: Environment;
  /** They become 0, 1, 2 and so on. */
  readonly descriptors: readonly number[];
  /** `background` has no way to the terminal, and `detached` also outlives the session. */
  readonly role: 'foreground' | 'background' | 'detached';
  /** Under job control, where a `foreground` process belongs. A launcher that cannot put it there ignores this. */
  readonly job?: JobPlace;
}

export interface Child {
  readonly pid: number;
  /** The job's process group that it joined. Without one, the job relays the terminal's signals to it. */
  readonly group?: number | undefined;
  /** Signals the process and all that it has started. Returns how the process itself took it. */
  signalAll(signal: number): ReturnType<typeof sendSignal>;
  /** Whether anything that `signalAll` could reach is still running. */
  anyRunning(): boolean;
  /** Nobody waits for it any longer. */
  abandon(): void;
}

export interface Launcher {
  /** Throws a system error when the program cannot start. */
  launch(request: LaunchRequest, onChange: (change: ProcessChange) => void): Child;
}

/** A child in our POSIX session could open a terminal, whether or not that was granted. */
export const terminalIsInherited = lazy(() => processInfo(process.pid)?.hasTerminal ?? false);

const isolation = (): Placement => (terminalIsInherited() ? 'own-session' : 'own-group');

/** Launches with the engine's own authority. */
export class DirectLauncher implements Launcher {
  private last: (Pick<LaunchRequest, 'environment' | 'cwd' | 'role'> & { table: StringTable }) | undefined;

  /** With a mark, every process can be found again at the session's end. */
  constructor(private readonly mark: string | undefined) {}

  launch(request: LaunchRequest, onChange: (change: ProcessChange) => void): Child {
    const { path, argv, cwd, descriptors, role, job } = request;
    const placement =
      role === 'foreground' ? (job ?? 'our-group') : role === 'detached' ? 'own-session' : isolation();
    const environment = this.environmentTable(request);
    const pid = watchChild(
      () => spawnProcess({ path, argv, cwd, descriptors, environment, placement }),
      onChange,
    );
    return new DirectChild(pid, role !== 'foreground', job?.group === 'new' ? pid : job?.group);
  }

  private environmentTable({ environment, cwd, role }: LaunchRequest): StringTable {
    if (this.last?.environment !== environment || this.last.cwd !== cwd || this.last.role !== role) {
      const mark =
        this.mark === undefined ? [] : [markEntry(this.mark, role === 'detached' ? 'detached' : 'owned')];
      this.last = {
        environment,
        cwd,
        role,
        table: new StringTable([...environment.entries(), `PWD=${cwd}`, ...mark]),
      };
    }
    return this.last.table;
  }
}

export class DirectChild implements Child {
  /** Remembered, because a descendant cannot be traced once its parent has gone. */
  private family: ProcessInfo[] | undefined;
  private signalledAt: number | undefined;

  constructor(
    readonly pid: number,
    /** The group is its alone, and not shared with the other stages of a pipeline. */
    private readonly leadsGroup: boolean,
    readonly group: number | undefined,
  ) {}

  signalAll(signal: number): ReturnType<typeof sendSignal> {
    if (signal !== signals.SIGSTOP && signal !== signals.SIGCONT) this.signalledAt ??= performance.now();
    this.family = processTrees(this.family?.filter(isStillRunning).map(({ pid }) => pid) ?? [this.pid]);
    const result = sendSignal(this.pid, 0);
    if (this.leadsGroup) sendSignal(-this.pid, signal);
    for (const { pid, group } of this.family)
      if (!this.leadsGroup || group !== this.pid) sendSignal(pid, signal);
    return result;
  }

  anyRunning(): boolean {
    const reachable = (member: ProcessInfo) => sendSignal(member.pid, 0) === 'sent' && isStillRunning(member);
    if (this.family?.some(reachable)) return true;
    // An empty group is the usual case, and quick to see. One that holds only zombies takes a search.
    if (!this.leadsGroup || sendSignal(-this.pid, 0) !== 'sent') return false;
    if (knownGroupMembers(this.pid, this.signalledAt ?? performance.now()).some(reachable)) return true;
    // A member that was asked to end may have started another since the search.
    if (this.signalledAt !== undefined) sendSignal(-this.pid, signals.SIGKILL);
    return false;
  }

  abandon(): void {
    abandonChild(this.pid);
  }
}
