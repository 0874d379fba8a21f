// Where output goes. A sink never blocks: it takes what it is given and says when writers should wait.

import type { Failure, Stop } from '../halt.ts';

export abstract class Sink {
  /** Writers wait until this clears. */
  congested = false;
  /** Once set, the sink discards what it is given, and a writer halts with what this makes. */
  broken: (() => Failure | Stop) | undefined;
  private waiters: Set<() => void> | undefined;

  /** A descriptor that a child can write to by itself. Without one, the engine copies from a pipe. */
  get descriptor(): number | undefined {
    return undefined;
  }

  get isTerminal(): boolean {
    return false;
  }

  /** `bytes` is only lent: a sink that keeps it must copy it. */
  abstract accept(bytes: Buffer): void;

  /** Calls `wake` when congestion ends, until the returned function is called. */
  whenClear(wake: () => void): () => void {
    this.waiters ??= new Set();
    this.waiters.add(wake);
    return () => this.waiters?.delete(wake);
  }

  protected clear(): void {
    this.congested = false;
    for (const wake of this.waiters ?? []) wake();
  }
}

// Text is gathered into larger writes. Only one sink has any at a time, which keeps the order between
// sinks, and it goes out before its fiber leaves the thread or touches a file or a process.

const GATHER_LENGTH = 32 * 1024;

let gathered = '';
let gatheredFor: Sink | undefined;

export function gather(sink: Sink, text: string): void {
  if (sink !== gatheredFor) flushGathered();
  gatheredFor = sink;
  gathered += text;
  if (gathered.length >= GATHER_LENGTH) flushGathered();
}

export function flushGathered(): void {
  const [sink, text] = [gatheredFor, gathered];
  if (sink === undefined) return;
  gatheredFor = undefined;
  gathered = '';
  if (text !== '') sink.accept(Buffer.from(text));
}
