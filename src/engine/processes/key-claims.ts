// Whose key was that? Where commands share the front-end's process group, Ctrl-C reaches them all, and the turn
// goes on if a command handles it. The kernel does not say who heard a signal, and the front-end's word of it may
// come after that command has ended or another has begun, so this judges by what each command was ready to hear.

import { handlesSignal, isInOurGroup, sendSignal, signals } from '../../os/processes.ts';

/** Longer than word of a key takes to arrive, and shorter than a person takes to aim one. */
const MOMENT_MS = 100;
/** After this many brief commands in a row, the turn is taken to be looping. */
const LOOP_LENGTH = 4;

function handlesKey(pid: number): boolean {
  // One that has left the group, as `timeout` does, does not hear it.
  if (isInOurGroup(pid) && handlesSignal(pid, signals.SIGINT)) return true;
  // A sandbox may have reaped it, and its word be on the way. If the key killed it, that word ends the turn.
  return sendSignal(pid, 0) === 'gone';
}

export class KeyClaims {
  /** When each running command started, by its process id. */
  private readonly running = new Map<number, number>();
  private briefInARow = 0;
  private lastEndedAt = 0;
  /** The last time that a command which handles the key was seen. */
  private handlerSeenAt = Number.NEGATIVE_INFINITY;
  private isListening = false;

  started(pid: number): void {
    const now = performance.now();
    if (now - this.lastEndedAt > MOMENT_MS) this.briefInARow = 0;
    this.running.set(pid, now);
    // A process that has ended still shows its handlers until it is reaped.
    if (!this.isListening) process.prependListener('SIGCHLD', this.look);
    this.isListening = true;
  }

  ended(pid: number, isKnownToHandle: boolean): void {
    if (isKnownToHandle) this.judge((each) => each === pid || handlesKey(each));
    this.lastEndedAt = performance.now();
    this.briefInARow = this.isBrief(pid) ? this.briefInARow + 1 : 0;
    this.running.delete(pid);
  }

  /** Whether a key that the front-end has just heard is for commands to deal with. */
  isClaimed(): boolean {
    this.look();
    return performance.now() - this.handlerSeenAt < MOMENT_MS;
  }

  close(): void {
    process.off('SIGCHLD', this.look);
  }

  private readonly look = (): void => this.judge(handlesKey);

  private judge(handles: (pid: number) => boolean): void {
    const pids = [...this.running.keys()];
    // Nobody aims a key at one of a stream of brief commands, and a shell among them would swallow every key.
    if (this.briefInARow >= LOOP_LENGTH && pids.every(this.isBrief)) {
      this.handlerSeenAt = Number.NEGATIVE_INFINITY;
    } else if (pids.length > 0 && pids.every(handles)) {
      this.handlerSeenAt = performance.now();
    }
  }

  private readonly isBrief = (pid: number): boolean =>
    performance.now() - (this.running.get(pid) ?? 0) < MOMENT_MS;
}
