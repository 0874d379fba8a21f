// A link over any duplex byte stream.

import { writeSync } from 'node:fs';
import type { Duplex, Readable } from 'node:stream';
import { Vigil } from '../../os/vigil.ts';
import type { Link, Receiver } from '../connection.ts';
import { encodeFrames, FrameReader, FramingError } from '../framing.ts';

export class StreamLink<Frame extends { readonly type: string; readonly stream?: string }>
  implements Link<Frame>
{
  /** Frames that wait their turn. They stay out of the stream's own buffer so that control can overtake them. */
  private waiting: Uint8Array[] = [];
  private flushScheduled = false;
  private closing = false;
  private readonly vigil = new Vigil();

  /** `fd` is what `stream` writes to, if that is known. `input` is for where the two directions are separate streams. */
  constructor(
    private readonly stream: Duplex,
    private readonly fd?: number,
    private readonly input: Readable = stream,
  ) {
    stream.on('drain', this.flush);
  }

  send(frame: Frame): void {
    if (this.closing) return;
    const frames = encodeFrames(frame);
    const isControl = frame.type === 'control';
    if (isControl && this.waiting.length > 0) this.flush();
    // A key and its echo have no company to wait for.
    const isKeyOrEcho =
      frame.stream === 'terminal' && this.waiting.length === 0 && !this.stream.writableNeedDrain;
    // Nothing may overtake the attach, so it never waits.
    if (frame.type === 'attach' || isKeyOrEcho || (isControl && this.stream.writableNeedDrain)) {
      for (const bytes of frames) this.write(bytes);
      if (isKeyOrEcho && isControl) this.vigil.expect('echo');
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
  listen(receiver: Receiver, received: readonly Buffer[] = []): Promise<void> {
    const reader = new FrameReader((message) => receiver.receive(message));
    return new Promise((resolve, reject) => {
      let isOver = false;
      const read = (chunk?: Buffer) => {
        if (isOver) return;
        isOver = chunk === undefined;
        this.vigil.heard();
        try {
          if (chunk) reader.push(chunk);
          else reader.end();
        } catch (error) {
          isOver = true;
          if (error instanceof FramingError) receiver.malformed(error.message);
          else reject(error);
        }
        if (isOver) resolve();
      };
      for (const chunk of received) read(chunk);
      const end = () => read();
      this.input.on('data', read).on('end', end).on('close', end).on('error', end);
    });
  }

  /** A small write that nothing is ahead of goes past the stream, whose bookkeeping takes longer than it does. */
  private write(bytes: Uint8Array): void {
    const { stream, fd } = this;
    const isDirect =
      fd !== undefined && bytes.length < BATCH_BYTES && stream.writable && stream.writableLength === 0;
    const written = isDirect ? tryWrite(fd, bytes) : 0;
    if (written < bytes.length) stream.write(bytes.subarray(written));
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
      this.write(batch.length === 1 ? (batch[0] as Uint8Array) : Buffer.concat(batch));
    }
    this.waiting = waiting.slice(sent);
    this.vigil.expect('answer');
    if (this.closing && this.waiting.length === 0) stream.end();
  };
}

const BATCH_BYTES = 16 * 1024;

/** The stream meets any error again, and deals with it. */
function tryWrite(fd: number, bytes: Uint8Array): number {
  try {
    return writeSync(fd, bytes);
  } catch {
    return 0;
  }
}
