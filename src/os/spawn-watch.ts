// posix_spawn holds its thread until the child has run `exec`. A child that joins the terminal's foreground
// can be stopped by Ctrl-Z just before that, and would hold the thread for ever. So a second thread looks on.

import { lazy, lazyModule } from './lazy.ts';
import { sendSignal, signals } from './processes.ts';

/** Goes up before and after each spawn, so it is odd during one. */
const COUNT = 0;
const RESCUED = 1;
/** Nobody wakes this, so that a run of spawns costs the watcher one look for each period of patience. */
const NAP = 2;
const PATIENCE_MS = 10;
const PF_FORKNOEXEC = 0x40;

const WATCHER = `
  const { readFileSync } = require('node:fs');
  const state = require('node:worker_threads').workerData;
  const read = (path) => { try { return readFileSync('/proc/' + path, 'latin1'); } catch { return ''; } };
  for (let seen = 0; ; ) {
    if ((seen & 1) === 0) Atomics.wait(state, ${COUNT}, seen);
    seen = Atomics.load(state, ${COUNT});
    Atomics.wait(state, ${NAP}, 0, ${PATIENCE_MS});
    if ((seen & 1) === 0 || Atomics.load(state, ${COUNT}) !== seen) continue;
    for (const pid of read('self/task/' + process.pid + '/children').match(/\\d+/g) ?? []) {
      const fields = read(pid + '/stat').split(') ').at(-1).split(' ');
      if (fields[0] !== 'T' || (fields[6] & ${PF_FORKNOEXEC}) === 0) continue;
      Atomics.store(state, ${RESCUED}, 1);
      try { process.kill(Number(pid), 'SIGCONT'); } catch {}
    }
  }
`;

const threads = lazyModule<typeof import('node:worker_threads')>('node:worker_threads');

const shared = lazy(() => {
  const workerData = new Int32Array(new SharedArrayBuffer(12));
  // With streams of its own, the thread does not make Node wrap this process's stdio.
  new (threads().Worker)(WATCHER, { eval: true, workerData, stdout: true, stderr: true }).unref();
  return workerData;
});

/** Runs `spawn`, which returns a pid. A stop that landed before the `exec` is put off until after it. */
export function spawnDespiteStops(spawn: () => number): number {
  const state = shared();
  Atomics.store(state, RESCUED, 0);
  Atomics.add(state, COUNT, 1);
  Atomics.notify(state, COUNT);
  try {
    const pid = spawn();
    if (Atomics.load(state, RESCUED) === 1) sendSignal(pid, signals.SIGTSTP);
    return pid;
  } finally {
    Atomics.add(state, COUNT, 1);
  }
}
