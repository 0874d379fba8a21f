// Waking a sleeping process costs more than a small turn does. So while answers are coming promptly, the event
// loop is kept turning for a moment after each write. Nothing is blocked, and a slow answer ends the habit.

import { hasSpareCore } from '../../os/cores.ts';

const PROMPT_MS = 0.3;
/** After a wait in vain, this many prompt answers must come before the next. */
const ANSWERS_TO_TRUST = 4;

export class Vigil {
  private writtenAt = 0;
  private isAnswered = true;
  private isWatching = false;
  private promptAnswers = 0;

  wrote(): void {
    this.writtenAt = performance.now();
    this.isAnswered = false;
    if (this.promptAnswers >= ANSWERS_TO_TRUST && !this.isWatching && hasSpareCore()) this.watch();
  }

  heard(): void {
    if (this.isAnswered) return;
    this.isAnswered = true;
    this.promptAnswers = this.isOverdue() ? 0 : this.promptAnswers + 1;
  }

  private isOverdue(): boolean {
    return performance.now() - this.writtenAt > PROMPT_MS;
  }

  private readonly watch = (): void => {
    this.isWatching = !this.isAnswered && !this.isOverdue();
    if (this.isWatching) setImmediate(this.watch);
  };
}
