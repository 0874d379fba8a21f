import type { CancelScope } from '../cancel-scope.ts';

/**
 * A Leased turn's hold on the front-end's place at the terminal. Its commands join the front-end's
 * process group, as those of `sh` do, so they can prompt and they hear the keys for themselves.
 */
export interface Foreground {
  /** The terminal granted at attach, if the front-end had one. */
  readonly terminal: number | undefined;
  /** The scope to cancel when a command dies of a key. */
  readonly turn: CancelScope;
  runningCommands: number;
  /** Set before the first command starts. One that is killed cannot put the terminal right itself. */
  restoreModes?: () => void;
}
