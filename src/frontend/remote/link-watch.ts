// Noticing a link that has gone silent. It counts unanswered pings, not time, so a laptop that sleeps keeps its session.

export const DEFAULT_LINK_TIMEOUT_MS = 30_000;
const PINGS_TO_GIVE_UP = 6;
/** This many presses of Ctrl-C, with no word from the far side for this long, end the link. */
const PRESSES_TO_BREAK = 3;
const SILENCE_TO_BREAK_MS = 2000;

export class LinkWatch {
  private readonly ticker: NodeJS.Timeout;
  private unanswered = 0;
  private presses = 0;
  private firstPressAt = 0;
  private breaking: NodeJS.Timeout | undefined;

  constructor(
    timeoutMs: number,
    private readonly ping: () => void,
    private readonly giveUp: (reason: string) => void,
  ) {
    this.ticker = setInterval(() => {
      if (this.unanswered++ < PINGS_TO_GIVE_UP) ping();
      else giveUp(`nothing has come over the link for ${timeoutMs / 1000} seconds`);
    }, timeoutMs / PINGS_TO_GIVE_UP);
  }

  heard(): void {
    this.unanswered = 0;
    if (this.presses === 0) return;
    this.presses = 0;
    clearTimeout(this.breaking);
  }

  noteInterrupt(): void {
    if (++this.presses === 1) {
      this.firstPressAt = performance.now();
      this.ping();
    }
    if (this.presses !== PRESSES_TO_BREAK) return;
    const leftMs = Math.max(0, this.firstPressAt + SILENCE_TO_BREAK_MS - performance.now());
    this.breaking = setTimeout(this.giveUp, leftMs, 'the link did not answer Ctrl-C');
  }

  stop(): void {
    clearInterval(this.ticker);
    clearTimeout(this.breaking);
  }
}
