// How ral code writes.

import { CHUNK_BYTES } from '../../os/descriptors.ts';
import { context } from '../context.ts';
import { until } from '../machine/fiber.ts';
import { reserve } from '../machine/heap.ts';
import { type Step, SUSPEND, spend } from '../machine/registers.ts';
import { runSteps, type Steps } from '../machine/steps.ts';
import { flushGathered, gather, type Sink } from './sink.ts';

/** Writes, and waits if the reader is behind. Return the step or yield it; its value is `()`. */
export function print(data: string | Buffer, sink: Sink = context().stdout): Step {
  if (sink.broken) throw sink.broken();
  if (typeof data !== 'string' || data.length > CHUNK_BYTES || sink.congested)
    return runSteps(printInChunks(data, sink));
  gather(sink, data);
  spend(data.length >> 6);
  return null;
}

function* printInChunks(data: string | Buffer, sink: Sink): Steps {
  if (typeof data === 'string') reserve(data.length * 3);
  const bytes = typeof data === 'string' ? Buffer.from(data) : data;
  for (let offset = 0; offset < bytes.length; offset += CHUNK_BYTES) {
    const chunk = bytes.subarray(offset, offset + CHUNK_BYTES);
    yield* settle(sink);
    sink.accept(chunk);
    if (spend(chunk.length >> 6)) yield SUSPEND;
  }
  return null;
}

/** Waits until all that was written has left the engine, and halts if some of it could not. */
export function* settle(sink: Sink): Steps<void> {
  flushGathered();
  if (sink.congested) {
    yield* until(
      () => !sink.congested,
      (wake) => sink.whenClear(wake),
    );
  }
  if (sink.broken) throw sink.broken();
}
