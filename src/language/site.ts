import type { Source, Span } from './source.ts';

/** A place in a program where something can fail. */
export interface Site {
  /** The operation there: a command's name, or a word such as `index`. */
  readonly frame: string;
  readonly source: Source;
  readonly span: Span;
  /** A failure here leaves later statements unrun, and `attempt` would let them run. */
  readonly mayAttempt?: boolean;
}
