// V8 optimises what it has run often. The engine's path through a command is long and thin, so a few hundred
// commands make it look hot, and compiling it takes more of the commands' processor time than it gives back in
// thousands more. So while a turn does little but run commands, V8 is told to wait longer.

import { lazyModule } from '../../os/lazy.ts';
import { ownsEveryChild } from '../../os/reaper.ts';

const STREAK = 64;
const PATIENCE = 16;

const v8 = lazyModule<typeof import('node:v8')>('node:v8');
/** Commands since the turn began or last computed for a whole slice. */
let commands = 0;

export function noteCommand(): void {
  if (++commands === STREAK) scaleThreshold(PATIENCE);
}

export function endStreak(): void {
  if (commands >= STREAK) scaleThreshold(1);
  commands = 0;
}

/** V8 complains aloud of a setting that it does not know, and someone else's process is not ours to tune. */
function scaleThreshold(factor: number): void {
  const node = Number.parseInt(process.versions.node, 10);
  if (!ownsEveryChild() || node > 26) return;
  // Each is V8's default, scaled. Node 20 lets small functions skip the wait, which most of that path's are.
  v8().setFlagsFromString(
    node === 20
      ? `--interrupt-budget=${67_584 * factor} --max-bytecode-size-for-early-opt=${Math.floor(81 / factor)}`
      : `--invocation-count-for-turbofan=${3000 * factor}`,
  );
}
