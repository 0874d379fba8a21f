// A link over any duplex byte stream.

import type { Duplex } from 'node:stream';
import type { Link, Receiver } from '../connection.ts';
import { decodeFrames, encodeFrames, FramingError } from '../framing.ts';

export class StreamLink<Frame extends { readonly type: string }> implements Link<Frame> {
  /** Frames that wait their turn. They stay out of the stream's own buffer so that control can overtake them. */
  private waiting: Uint8Array[] = [];
  private flushScheduled = false;
  private closing = false;

  constructor(private readonly stream: Duplex) {
    stream.on('drain', this.flush);
  }

  send(frame: Frame): void {
    if (this.closing) return;
    const frames = encodeFrames(frame);
    const isControl = frame.type === 'control';
    if (isControl && this.waiting.length > 0) this.flush();
    // Nothing may overtake the attach, so it never waits.
    if (frame.type === 'attach' || (isControl && this.stream.writableNeedDrain)) {
      for (const bytes of frames) this.stream.write(bytes);
      return;
    }
    for (const bytes of frames) this.waiting.push(bytes);
    if (this.flushScheduled) return;
    // A turn's output and its report then leave in one write.
    this.flushScheduled = true;
    queueMicrotask(this.flush);
  }

  close(): void {
    this.closing = true;
    this.flush();
  }

  /** Feeds `receiver` until the stream ends. `received` holds bytes that were read before it was a stream. */
  async listen(receiver: Receiver, received: Uint8Array[] = []): Promise<void> {
    try {
      await decodeFrames(chunksOf(this.stream, received), (message) => receiver.receive(message));
    } catch (error) {
      if (!(error instanceof FramingError)) throw error;
      receiver.malformed(error.message);
    }
  }

  private readonly flush = (): void => {
    const { stream, waiting } = this;
    this.flushScheduled = false;
    if (!stream.writable) {
      this.waiting = [];
      return;
    }
    if (stream.writableNeedDrain) return;
    let sent = 0;
    while (sent < waiting.length && !stream.writableNeedDrain) {
      const batch = [waiting[sent++] as Uint8Array];
      for (let size = batch[0]?.length ?? 0; sent < waiting.length && size < BATCH_BYTES; sent++) {
        const next = waiting[sent] as Uint8Array;
        batch.push(next);
        size += next.length;
      }
      stream.write(batch.length === 1 ? batch[0] : Buffer.concat(batch));
    }
    this.waiting = waiting.slice(sent);
    if (this.closing && this.waiting.length === 0) stream.end();
  };
}

const BATCH_BYTES = 16 * 1024;

/** The stream's own async iterator costs several microseconds more for each chunk. */
function chunksOf(stream: Duplex, queue: Uint8Array[]): AsyncIterable<Uint8Array> {
  let ended = false;
  let waiter: ((result: IteratorResult<Uint8Array>) => void) | undefined;
  const take = (): IteratorResult<Uint8Array> | undefined => {
    const value = queue.shift();
    return value ? { done: false, value } : ended ? { done: true, value: undefined } : undefined;
  };
  const wake = () => {
    const resolve = waiter;
    const result = resolve && take();
    if (!result) return;
    waiter = undefined;
    resolve(result);
  };
  const end = () => {
    ended = true;
    wake();
  };
  stream.on('data', (chunk: Buffer) => {
    if (!ended) queue.push(chunk);
    wake();
  });
  stream.on('end', end).on('close', end).on('error', end);
  const iterator: AsyncIterator<Uint8Array> = {
    next() {
      const result = take();
      return result ? Promise.resolve(result) : new Promise((resolve) => (waiter = resolve));
    },
    async return() {
      ended = true;
      return { done: true, value: undefined };
    },
  };
  return { [Symbol.asyncIterator]: () => iterator };
}
