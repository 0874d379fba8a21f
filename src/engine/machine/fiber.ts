// Fibers, and the scheduler that shares one thread among them in slices short enough for a cancel.

import type { Site } from '../../language/site.ts';
import type { Context } from '../context.ts';
import { fail, Stop } from '../halt.ts';
import { flushGathered } from '../io/sink.ts';
import type { Value } from '../values/value.ts';
import { checkHeap } from './heap.ts';
import { type Frame, machine, type Step, SUSPEND } from './registers.ts';
import type { Steps } from './steps.ts';

/** Calls between unwindings. That many frames of any kind fit in Node's stack. */
const FUEL = 1000;
const SLICE_MS = 0.5;
/** The heap is first measured after this much work, so that a short run never loads the means. */
const HEAP_CHECK_MS = 2;

export type Ending =
  { readonly kind: 'value'; readonly value: Value } | { readonly kind: 'halt'; readonly halt: unknown };

const runnable: Fiber[] = [];
let scheduler: 'idle' | 'scheduled' | 'running' = 'idle';
let workSinceHeapCheck = 0;

export class Fiber {
  /** Innermost last. */
  private readonly stack: Frame[];
  private state: 'new' | 'ready' | 'parked' | 'woken' | 'ended' = 'new';
  private stopListening: (() => void) | undefined;

  /** Starts soon, never within this call. */
  constructor(
    public context: Context,
    private site: Site,
    body: () => Step,
    private readonly onEnd: (ending: Ending) => void,
  ) {
    this.stack = [{ resume: body }];
    enqueue(this);
  }

  readonly wake = (): void => {
    if (this.state !== 'parked') return;
    this.state = 'woken';
    enqueue(this);
  };

  /** Suspends until `wake` or a new cancel. The caller checks again what it is waiting for. */
  park(): typeof SUSPEND {
    // Listening comes first, so that a cause already in force does not count as news.
    this.stopListening = this.context.scope.listen(this.wake);
    this.state = 'parked';
    return SUSPEND;
  }

  /** Runs until the fiber parks or ends, or the slice is over. */
  run(sliceEnd: number): void {
    const { stack } = this;
    const { saved } = machine;
    const { recursionLimit } = this.context.session;
    machine.fiber = this;
    machine.site = this.site;
    this.stopListening?.();
    // What parked decides for itself how to meet a cancel: a command first reaps its process.
    let preempted = this.state !== 'woken';
    this.state = 'ready';
    this.refuel(recursionLimit);
    let value: Value = null;
    let halted: { halt: unknown } | undefined;
    for (;;) {
      try {
        if (preempted) {
          preempted = false;
          this.checkLimits(recursionLimit);
        }
        const frame = stack.pop();
        if (frame === undefined) break;
        if (halted && !frame.recover) continue;
        const step: Step = halted ? frame.recover?.(halted.halt) : frame.resume(value);
        halted = undefined;
        if (step !== SUSPEND) {
          value = step;
          continue;
        }
      } catch (halt) {
        halted = { halt };
        continue;
      }
      while (saved.length > 0) stack.push(saved.pop() as Frame);
      this.site = machine.site;
      if (this.state !== 'ready') return;
      if (performance.now() >= sliceEnd) return enqueue(this);
      value = null;
      preempted = true;
      this.refuel(recursionLimit);
    }
    this.state = 'ended';
    this.onEnd(halted ? { kind: 'halt', halt: halted.halt } : { kind: 'value', value });
  }

  /** Near the recursion limit fuel runs out sooner, so that the stack is seen before it can pass the limit. */
  private refuel(recursionLimit: number): void {
    machine.fuel = Math.max(1, Math.min(FUEL, recursionLimit - this.stack.length));
  }

  private checkLimits(recursionLimit: number): void {
    poll();
    if (this.stack.length > recursionLimit) {
      fail(
        `recursion is more than ${recursionLimit} calls deep`,
        'make the recursive call the last thing the block does, or raise `--recursion-limit`',
      );
    }
    if (workSinceHeapCheck > HEAP_CHECK_MS) {
      workSinceHeapCheck = 0;
      checkHeap();
    }
  }
}

function enqueue(fiber: Fiber): void {
  runnable.push(fiber);
  if (scheduler === 'idle') schedule();
}

function schedule(): void {
  scheduler = 'scheduled';
  setImmediate(runSlice);
}

function runSlice(): void {
  scheduler = 'running';
  const start = performance.now();
  let now = start;
  while (runnable.length > 0 && now < start + SLICE_MS) {
    runnable.shift()?.run(start + SLICE_MS);
    flushGathered();
    now = performance.now();
  }
  workSinceHeapCheck += now - start;
  if (runnable.length > 0) schedule();
  else scheduler = 'idle';
}

/** Throws the stop in force, if there is one. */
export function poll(): void {
  const { cause } = machine.fiber.context.scope;
  if (cause !== undefined) throw new Stop(cause);
}

/** Waits for `done`, or a cancel. `subscribe` arranges a wake-up when that may have changed, and returns its undoing. */
export function* until(done: () => boolean, subscribe: (wake: () => void) => () => void): Steps<void> {
  const { fiber } = machine;
  while (!done()) {
    poll();
    const unsubscribe = subscribe(fiber.wake);
    try {
      yield fiber.park();
    } finally {
      unsubscribe();
    }
  }
}
