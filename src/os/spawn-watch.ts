// posix_spawn holds its thread until the child has run `exec`. A child that joins the terminal's foreground
// can be stopped by Ctrl-Z just before that, and would hold the thread for ever. So a second thread looks on.

import { lazy, lazyModule } from './lazy.ts';
import { sendSignal, signals } from './processes.ts';

const SPAWNING = 0;
const RESCUED = 1;
const PATIENCE_MS = 10;
const PF_FORKNOEXEC = 0x40;

const WATCHER = `
  const { readFileSync } = require('node:fs');
  const state = require('node:worker_threads').workerData;
  const read = (path) => { try { return readFileSync('/proc/' + path, 'latin1'); } catch { return ''; } };
  for (;;) {
    Atomics.wait(state, ${SPAWNING}, 0);
    if (Atomics.wait(state, ${SPAWNING}, 1, ${PATIENCE_MS}) !== 'timed-out') continue;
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
  const workerData = new Int32Array(new SharedArrayBuffer(8));
  // With streams of its own, the thread does not make Node wrap this process's stdio.
  new (threads().Worker)(WATCHER, { eval: true, workerData, stdout: true, stderr: true }).unref();
  return workerData;
});

/** Runs `spawn`, which returns a pid. A stop that landed before the `exec` is put off until after it. */
export function spawnDespiteStops(spawn: () => number): number {
  const state = shared();
  const announce = (spawning: 0 | 1) => {
    Atomics.store(state, SPAWNING, spawning);
    Atomics.notify(state, SPAWNING);
  };
  Atomics.store(state, RESCUED, 0);
  announce(1);
  try {
    const pid = spawn();
    if (Atomics.load(state, RESCUED) === 1) sendSignal(pid, signals.SIGTSTP);
    return pid;
  } finally {
    announce(0);
  }
}
