// posix_spawn holds its thread until the child has run `exec`. A child that joins the terminal's foreground
// can be stopped by Ctrl-Z just before that, and would hold the thread for ever. So a second thread looks on.

import { lazy, lazyModule } from './lazy.ts';
import { PF_FORKNOEXEC, sendSignal, signals } from './processes.ts';

/** Goes up as each spawn begins. */
const BEGUN = 0;
const UNDER_WAY = 1;
const RESCUED = 2;
/** Nobody wakes this, so that a run of spawns costs the watcher one look for each period of patience. */
const NAP = 3;
const PATIENCE_MS = 10;

const WATCHER = `
  const { readdirSync, readFileSync } = require('node:fs');
  const state = require('node:worker_threads').workerData;
  const read = (path) => { try { return readFileSync('/proc/' + path, 'latin1'); } catch { return ''; } };
  const threads = () => { try { return readdirSync('/proc/self/task'); } catch { return []; } };
  for (let seen = 0; ; ) {
    if (Atomics.load(state, ${UNDER_WAY}) === 0) Atomics.wait(state, ${BEGUN}, seen);
    seen = Atomics.load(state, ${BEGUN});
    Atomics.wait(state, ${NAP}, 0, ${PATIENCE_MS});
    if (Atomics.load(state, ${UNDER_WAY}) === 0 || Atomics.load(state, ${BEGUN}) !== seen) continue;
    for (const pid of threads().flatMap((thread) => read('self/task/' + thread + '/children').match(/\\d+/g) ?? [])) {
      const fields = read(pid + '/stat').split(') ').at(-1).split(' ');
      if (fields[0] !== 'T' || (fields[6] & ${PF_FORKNOEXEC}) === 0) continue;
      Atomics.store(state, ${RESCUED}, 1);
      try { process.kill(Number(pid), 'SIGCONT'); } catch {}
    }
  }
`;

const threads = lazyModule<typeof import('node:worker_threads')>('node:worker_threads');

const shared = lazy(() => {
  const workerData = new Int32Array(new SharedArrayBuffer(16));
  // With streams of its own, the thread does not make Node wrap this process's stdio.
  new (threads().Worker)(WATCHER, { eval: true, workerData, stdout: true, stderr: true }).unref();
  return workerData;
});

/** Call as a spawn begins, on any thread. The result ends the watch, and says whether a stop was undone. */
export function watchSpawn(): () => boolean {
  const state = shared();
  Atomics.store(state, RESCUED, 0);
  Atomics.add(state, UNDER_WAY, 1);
  Atomics.add(state, BEGUN, 1);
  Atomics.notify(state, BEGUN);
  return () => {
    Atomics.sub(state, UNDER_WAY, 1);
    return Atomics.load(state, RESCUED) === 1;
  };
}

export const isSpawning = (): boolean => Atomics.load(shared(), UNDER_WAY) > 0;

/** Runs `spawn`, which returns a pid. A stop that landed before the `exec` is put off until after it. */
export function spawnDespiteStops(spawn: () => number): number {
  const endWatch = watchSpawn();
  let pid: number | undefined;
  try {
    pid = spawn();
    return pid;
  } finally {
    if (endWatch() && pid !== undefined) sendSignal(pid, signals.SIGTSTP);
  }
}
