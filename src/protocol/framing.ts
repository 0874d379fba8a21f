// Frames on a byte stream: an unsigned varint length, then one plain MessagePack map.

import { validate } from './connection.ts';
import { Fragment } from './frames.ts';
import { FRAGMENT_BYTES, MAX_FRAME_BYTES, MAX_MESSAGE_BYTES } from './limits.ts';
import { pack } from './message-pack.ts';
import { cast, type Mouldable, recognise } from './moulds.ts';
import { unpack } from './unpack.ts';

export class FramingError extends Error {}

/** Enough for the length of any frame. */
const PREFIX_BYTES = 4;
/** A longer prefix is refused even if it is padding. */
const MAX_PREFIX_BITS = 56;

/** Writes the length at the end of the room that `pack` left before the body, to spare a copy. */
function prefixed(packed: Buffer): Buffer {
  let length = packed.length - PREFIX_BYTES;
  const start = PREFIX_BYTES - Math.ceil((32 - Math.clz32(length)) / 7);
  for (let at = start; at < PREFIX_BYTES; at++, length >>>= 7)
    packed[at] = length > 0x7f ? length | 0x80 : length;
  return packed.subarray(start);
}

/** One frame, or the fragments of a message too large for one. */
export function encodeFrames(message: object): Uint8Array[] {
  const moulded = cast(message as Mouldable);
  if (moulded) return [moulded];
  const packed = pack(message, PREFIX_BYTES);
  if (packed.length - PREFIX_BYTES <= FRAGMENT_BYTES) return [prefixed(packed)];
  const body = packed.subarray(PREFIX_BYTES);
  if (body.length > MAX_MESSAGE_BYTES) throw messageTooLarge();
  const fragments: Uint8Array[] = [];
  for (let start = 0; start < body.length; start += FRAGMENT_BYTES) {
    const end = start + FRAGMENT_BYTES;
    const fragment = { type: 'fragment', bytes: body.subarray(start, end), last: end >= body.length };
    fragments.push(prefixed(pack(fragment, PREFIX_BYTES)));
  }
  return fragments;
}

/** Delivers each message as soon as its last byte is pushed. Throws a FramingError if the bytes are not frames. */
export class FrameReader {
  private length = 0;
  private prefixBits = 0;
  /** A frame that began in an earlier chunk. */
  private partial: Buffer | undefined;
  private filled = 0;
  private fragments: Uint8Array[] = [];
  private joinedBytes = 0;

  constructor(private readonly deliver: (message: unknown) => void) {}

  push(chunk: Buffer): void {
    let at = this.partial ? this.fill(this.partial, chunk) : 0;
    while (at < chunk.length) {
      const length = this.readPrefix(chunk[at++] as number);
      if (length === undefined) continue;
      if (at + length <= chunk.length) this.take(chunk.subarray(at, at + length));
      else {
        this.partial = Buffer.allocUnsafe(length);
        this.filled = chunk.copy(this.partial, 0, at);
      }
      at += length;
    }
  }

  end(): void {
    if (this.prefixBits > 0 || this.partial || this.fragments.length > 0)
      throw new FramingError('truncated frame: the stream ended in the middle of it');
  }

  /** Returns the length once its last byte has come. */
  private readPrefix(byte: number): number | undefined {
    const length = this.length + (byte & 0x7f) * 2 ** this.prefixBits;
    if (length > MAX_FRAME_BYTES || this.prefixBits >= MAX_PREFIX_BITS) throw new FramingError(OVERSIZED);
    const isLast = byte < 0x80;
    this.length = isLast ? 0 : length;
    this.prefixBits = isLast ? 0 : this.prefixBits + 7;
    return isLast ? length : undefined;
  }

  /** Returns how much of the chunk belonged to the frame. */
  private fill(partial: Buffer, chunk: Buffer): number {
    const taken = chunk.copy(partial, this.filled);
    this.filled += taken;
    if (this.filled === partial.length) {
      this.partial = undefined;
      this.take(partial);
    }
    return taken;
  }

  private take(frame: Buffer): void {
    const message = recognise(frame) ?? unpackFrame(frame);
    const type = typeOf(message);
    if (type === 'fragment') this.join(message);
    else if (this.fragments.length === 0 || type === 'control') this.deliver(message);
    else throw new FramingError('misplaced frame: only control frames may come between fragments');
  }

  private join(fragment: unknown): void {
    const checked = validate(Fragment, fragment);
    if ('refusal' in checked) throw new FramingError(checked.refusal);
    this.fragments.push(checked.frame.bytes);
    this.joinedBytes += checked.frame.bytes.length;
    if (this.joinedBytes > MAX_MESSAGE_BYTES) throw messageTooLarge();
    if (!checked.frame.last) return;
    const joined = Buffer.concat(this.fragments);
    this.fragments = [];
    this.joinedBytes = 0;
    this.deliver(unpackFrame(joined));
  }
}

const OVERSIZED = `oversized frame: the limit is ${MAX_FRAME_BYTES} bytes, and a larger message must travel in fragments`;

function messageTooLarge(): FramingError {
  return new FramingError(`oversized message: the limit is ${MAX_MESSAGE_BYTES} bytes`);
}

function typeOf(message: unknown): unknown {
  return typeof message === 'object' && message !== null && 'type' in message ? message.type : undefined;
}

function unpackFrame(bytes: Buffer): unknown {
  try {
    return unpack(bytes);
  } catch (error) {
    throw new FramingError(`malformed frame: it is not one MessagePack value (${(error as Error).message})`);
  }
}
