import { availableParallelism } from 'node:os';
import { lazy } from './lazy.ts';

/** Whether another thread or process can run while this one does. */
export const hasSpareCore = lazy(() => availableParallelism() > 1);
