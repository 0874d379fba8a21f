// The one resumable form for engine code that calls blocks or waits: a generator.
//
// `yield step` gives the step's value, after suspending if need be, and a halt arrives as an exception,
// so `finally` releases what a scope holds. `yield SUSPEND` by itself lets other fibers and cancels in.
// Returning a step makes a tail call. A hot loop can skip the round trip:
//
//     let result = call1(block, item);
//     if (result === SUSPEND) result = yield SUSPEND;

import type { Site } from '../../language/site.ts';
import type { Value } from '../values/value.ts';
import { type Frame, machine, type Step, SUSPEND, save } from './registers.ts';

export type Steps<Result = Step> = Generator<Step, Result, Value>;

export function runSteps(steps: Steps): Step {
  return advance(steps, machine.site, steps.next(null));
}

function advance(steps: Steps, site: Site, first: IteratorResult<Step, Step>): Step {
  for (let next = first; ; next = steps.next(next.value)) {
    if (next.done) return next.value;
    if (next.value === SUSPEND) return save(new StepsFrame(steps, site));
  }
}

class StepsFrame implements Frame {
  constructor(
    private readonly steps: Steps,
    private readonly site: Site,
  ) {}

  resume(result: Value): Step {
    machine.site = this.site;
    return advance(this.steps, this.site, this.steps.next(result));
  }

  recover(halt: unknown): Step {
    machine.site = this.site;
    return advance(this.steps, this.site, this.steps.throw(halt));
  }
}
