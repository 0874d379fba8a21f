// A walk over the matches of a pattern in one text, left to right, on either engine.

/** After `paused`, yield and ask again. */
export type Outcome = 'found' | 'ended' | 'paused';

export interface Search {
  advance(): Outcome;
  /** The offsets of the latest match. */
  readonly start: number;
  readonly end: number;
  /** Empty for a group that took no part in the latest match. */
  group(index: number): string;
  /** Lets the next search reuse this one's memory. */
  close(): void;
}

/** For a global regex that never matches the empty text. */
export class NativeSearch implements Search {
  start = 0;
  end = 0;
  private match: RegExpExecArray | null = null;

  constructor(
    private readonly regex: RegExp,
    private readonly text: string,
  ) {}

  advance(): Outcome {
    this.regex.lastIndex = this.end;
    this.match = this.regex.exec(this.text);
    if (this.match === null) return 'ended';
    this.start = this.match.index;
    this.end = this.regex.lastIndex;
    return 'found';
  }

  group(index: number): string {
    return this.match?.[index] ?? '';
  }

  close(): void {}
}
