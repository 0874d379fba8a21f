// One worker: a fiber that outlives the expression that started it, and the claim on its result.

import { type CancelScope, causes } from '../cancel-scope.ts';
import { context } from '../context.ts';
import { Failure, fail, Stop } from '../halt.ts';
import { print } from '../io/output.ts';
import type { MemorySink } from '../io/sink.ts';
import { type Ending, poll, until } from '../machine/fiber.ts';
import type { Steps } from '../machine/steps.ts';
import { Waiters } from '../machine/waiters.ts';
import { Handle, type Value } from '../values/value.ts';
import type { Gather } from './gather.ts';

interface Buffers {
  readonly stdout: MemorySink;
  readonly stderr: MemorySink;
}

/** It only ever moves forward: running to ready or stopping, and either of those to consumed. */
type WorkerState =
  | { readonly kind: 'running'; readonly buffers: Buffers }
  | { readonly kind: 'ready'; readonly buffers: Buffers; readonly ending: Ending }
  | { readonly kind: 'stopping' | 'consumed' };

export class Worker extends Handle {
  state: WorkerState;
  readonly changes = new Waiters();
  readonly bornAt = performance.now();
  endedAt: number | undefined;

  constructor(
    readonly id: number,
    readonly title: string,
    readonly owner: Gather | undefined,
    readonly scope: CancelScope,
    buffers: Buffers,
  ) {
    super();
    this.state = { kind: 'running', buffers };
  }

  get isDone(): boolean {
    return this.endedAt !== undefined;
  }

  get isClaimed(): boolean {
    return this.state.kind === 'stopping' || this.state.kind === 'consumed';
  }

  get elapsedSeconds(): number {
    return ((this.endedAt ?? performance.now()) - this.bornAt) / 1000;
  }

  end(ending: Ending): void {
    this.endedAt = performance.now();
    this.moveTo(
      this.state.kind === 'running' ? { ...this.state, kind: 'ready', ending } : { kind: 'consumed' },
    );
  }

  /** Claims the result and drops it. */
  cancel(): void {
    if (this.isClaimed) return;
    this.scope.cancel('cancelled');
    this.moveTo({ kind: this.isDone ? 'consumed' : 'stopping' });
  }

  /** Waits, claims the result, and writes the worker's output as the caller's own. Undefined if another has claimed it. */
  *claim(): Steps<Ending | undefined> {
    poll();
    yield* until(() => this.state.kind !== 'running', this.changes.add);
    // A cancel that ended the worker may have been meant for its observer too.
    poll();
    const { state } = this;
    if (state.kind !== 'ready') return undefined;
    this.moveTo({ kind: 'consumed' });
    const written = (['stdout', 'stderr'] as const).filter((stream) => state.buffers[stream].total > 0);
    for (const stream of written) yield print(state.buffers[stream].kept(), context()[stream]);
    for (const stream of written) {
      const { total, limit } = state.buffers[stream];
      if (total <= limit) continue;
      yield print(
        `ral: the worker '${this.title}' wrote ${total} bytes to ${stream}; the first ${limit} were kept\n`,
        context().stderr,
      );
    }
    return state.ending;
  }

  *await(operation = 'await'): Steps<Value> {
    const ending = yield* this.claim();
    if (ending === undefined) failAsClaimed(operation);
    if (ending.kind === 'halt') throw observed(ending.halt);
    return ending.value;
  }

  private moveTo(state: WorkerState): void {
    this.state = state;
    this.changes.wake();
  }
}

function failAsClaimed(operation: string): never {
  fail(`${operation}: this worker's result was already claimed`);
}

/** A worker's halt as its observer meets it: a cancel or a deadline ends at the worker, and becomes a failure. */
export function observed(halt: unknown): unknown {
  if (!(halt instanceof Stop) || (halt.cause !== 'cancelled' && halt.cause !== 'timed-out')) return halt;
  const { message, status } = causes[halt.cause];
  return new Failure(message, undefined, status);
}

/** Waits for the first of `workers` to be ready, and returns its index. */
export function* firstReady(operation: string, workers: readonly Worker[]): Steps<number> {
  if (workers.length === 0) fail(`${operation}: the list is empty`);
  poll();
  const readyIndex = () => workers.findIndex((worker) => worker.state.kind === 'ready');
  yield* until(
    () => readyIndex() >= 0 || workers.every((worker) => worker.isClaimed),
    (wake) => {
      const undoings = workers.map((worker) => worker.changes.add(wake));
      return () => {
        for (const undo of undoings) undo();
      };
    },
  );
  return readyIndex() >= 0 ? readyIndex() : failAsClaimed(operation);
}
