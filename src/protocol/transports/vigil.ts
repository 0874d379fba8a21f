// Waking a sleeping processor costs more than a small turn or a key's echo does. So while answers are coming
// promptly, the event loop is kept turning for a moment after each write. Nothing is blocked, and a slow answer
// ends the habit.

import { giveWay, hasSpareCore } from '../../os/cores.ts';

/** How soon each must come to count as prompt. */
const PROMPT_MS = { answer: 0.3, echo: 1.5 } as const;
/** After a wait in vain, this many prompt answers must come before the next. */
const ANSWERS_TO_TRUST = 4;
/** On a busy machine a process that gives way waits longer than one that sleeps, so it is seldom tried there. */
const BUSY_MS = 1;
const ANSWERS_AFTER_BUSY = 250;

export class Vigil {
  private awaited: keyof typeof PROMPT_MS | undefined;
  private dueAt = 0;
  private isWatching = false;
  private answersWanted = ANSWERS_TO_TRUST;

  expect(awaited: keyof typeof PROMPT_MS): void {
    this.awaited = awaited;
    this.dueAt = performance.now() + PROMPT_MS[awaited];
    if (this.answersWanted > 0 || this.isWatching || !hasSpareCore()) return;
    this.isWatching = true;
    setImmediate(this.watch);
  }

  heard(): void {
    if (this.awaited === undefined) return;
    this.awaited = undefined;
    const isPrompt = performance.now() <= this.dueAt;
    this.answersWanted = isPrompt ? this.answersWanted - 1 : Math.max(this.answersWanted, ANSWERS_TO_TRUST);
  }

  private readonly watch = (): void => {
    const start = performance.now();
    this.isWatching = this.awaited !== undefined && start < this.dueAt;
    if (!this.isWatching) return;
    setImmediate(this.watch);
    // An echo is the work of several processes, and one of them may need this processor.
    if (this.awaited !== 'echo') return;
    giveWay();
    if (performance.now() - start > BUSY_MS) this.answersWanted = ANSWERS_AFTER_BUSY;
  };
}
