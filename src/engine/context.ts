// The dynamic context: what a computation takes from its caller rather than from where it was written.

import type { CancelScope } from './cancel-scope.ts';
import type { Environment } from './environment.ts';
import type { Input } from './io/input.ts';
import type { Sink } from './io/sink.ts';
import { machine } from './machine/registers.ts';

/** Changed in place by `cd` and `set-env`. A pipeline stage or a worker gets a copy. */
export interface ShellState {
  cwd: string;
  environment: Environment;
}

export interface Context {
  readonly session: { readonly recursionLimit: number };
  readonly shell: ShellState;
  readonly scope: CancelScope;
  readonly stdin: Input;
  readonly stdout: Sink;
  readonly stderr: Sink;
}

export function context(): Context {
  return machine.fiber.context;
}
