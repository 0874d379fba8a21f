// The state that running code shares with the scheduler.
//
// ral calls are plain JavaScript calls. When one cannot go on (its fuel is spent, or it must wait) it
// returns SUSPEND, and each caller with work left saves a frame and returns SUSPEND in turn. That one
// mechanism gives time slices, fibers, deep recursion and tail calls, which have no frame to save.

import type { Site } from '../../language/site.ts';
import type { Value } from '../values/value.ts';
import type { Fiber } from './fiber.ts';

/** `undefined`, because V8 tests for it without regard to what else flows through the same place. */
export const SUSPEND = undefined;

export type Step = Value | typeof SUSPEND;

export interface Frame {
  resume(result: Value): Step;
  /** Frames without this are dropped when a halt passes. */
  recover?(halt: unknown): Step;
}

interface Registers {
  /** Calls left before the native stack unwinds. It therefore bounds that stack's depth too. */
  fuel: number;
  /** The operation in progress, to which a failure is attributed. */
  site: Site;
  fiber: Fiber;
  /** Frames saved by the unwinding in progress, innermost first. */
  readonly saved: Frame[];
}

// The scheduler fills `site` and `fiber` before any code that reads them can run.
export const machine = { fuel: 0, site: undefined, fiber: undefined, saved: [] } as unknown as Registers;

export function save(frame: Frame): typeof SUSPEND {
  machine.saved.push(frame);
  return SUSPEND;
}

/** Two of these in a row do the work of one, so the scheduler keeps one, and the call above is a tail call. */
export const UNIT_FRAME: Frame = { resume: () => null };

export function thenUnit(step: Step): Step {
  return step === SUSPEND ? save(UNIT_FRAME) : null;
}

/**
 * Charges for `items` units of work, a unit being about one call, element or 64 bytes. Returns true
 * when the fuel is gone, and a loop that may run long must then `yield SUSPEND`.
 */
export function spend(items: number): boolean {
  // Clamped so that the register stays a small integer.
  machine.fuel = Math.max(machine.fuel - Math.min(items, 1 << 20), -1) | 0;
  return machine.fuel < 0;
}

/** Charges for one pass over a text, so that a loop of such passes gives way in time. Short text is free. */
export function spendOn(text: string): void {
  if (text.length > 1024) spend(text.length >> 6);
}

/** When the running fiber's time is up. */
export const slice = { end: Number.POSITIVE_INFINITY };

/** For work whose cost is not counted, such as a system call: the fuel goes once the time has. */
export function spendTime(): void {
  if (performance.now() > slice.end) machine.fuel = -1;
}
