// A front-end whose link has frozen gives no credit, and would hold a named session's work up for ever.

/** As long as a front-end waits for a bridge, unless it says otherwise. */
const DEFAULT_SILENCE_MS = 30_000;
const SHORTEST_MS = 100;
const LONGEST_MS = 2 ** 31 - 1;

export class SilenceWatch {
  private wasHeard = true;
  private readonly ticker: NodeJS.Timeout;

  /** `onSilence` is called after each whole period in which nothing was heard. */
  constructor(periodMs: number | undefined, onSilence: () => void) {
    const check = () => {
      if (!this.wasHeard) onSilence();
      this.wasHeard = false;
    };
    this.ticker = setInterval(
      check,
      Math.min(Math.max(periodMs ?? DEFAULT_SILENCE_MS, SHORTEST_MS), LONGEST_MS),
    );
  }

  heard(): void {
    this.wasHeard = true;
  }

  stop(): void {
    clearInterval(this.ticker);
  }
}
