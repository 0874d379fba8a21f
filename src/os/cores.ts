// Sharing the machine's processors.

import { availableParallelism } from 'node:os';
import { lazy } from './lazy.ts';
import { addressOf, libc, wholeProcess } from './libc.ts';

const SEMAPHORE_BYTES = 32;

/** Whether another thread or process can run while this one does. */
export const hasSpareCore = lazy(() => availableParallelism() > 1);

/** Lets whatever else is waiting for this processor run first. */
export const giveWay = libc<[]>('int sched_yield()');

const semaphoreInit = libc<[BigUint64Array, number, number]>(
  'int sem_init(void *sem, int shared, unsigned int value)',
  wholeProcess,
);
const semaphorePost = libc<[BigUint64Array]>('int sem_post(void *sem)', wholeProcess);
const threadCreate = libc<[BigUint64Array, null, number, BigUint64Array]>(
  'int pthread_create(void *thread, void *attributes, uintptr_t start, void *argument)',
  wholeProcess,
);
const threadJoin = libc<[bigint, null]>('int pthread_join(uintptr_t thread, void *result)', wholeProcess);

/** Whether this many more threads or processes may exist at once. Several limits decide that, so it tries. */
export function hasRoomForThreads(count: number): boolean {
  const gate = new BigUint64Array(new ArrayBuffer(SEMAPHORE_BYTES));
  const waitAtGate = addressOf('sem_wait');
  const thread = new BigUint64Array(1);
  const threads: bigint[] = [];
  semaphoreInit(gate, 0, 0);
  while (threads.length < count && threadCreate(thread, null, waitAtGate, gate) === 0)
    threads.push(thread[0] as bigint);
  for (const _ of threads) semaphorePost(gate);
  for (const each of threads) threadJoin(each, null);
  return threads.length === count;
}
