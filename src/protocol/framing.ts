// Frames on a byte stream: a varint length, then one plain MessagePack map.

import { decode, encode } from 'it-length-prefixed';
import { validate } from './connection.ts';
import { Fragment } from './frames.ts';
import { FRAGMENT_BYTES, MAX_FRAME_BYTES, MAX_MESSAGE_BYTES } from './limits.ts';
import { pack, unpack } from './message-pack.ts';

export class FramingError extends Error {}

const prefixed = (body: Uint8Array): Uint8Array => encode.single(body).subarray();

/** One frame, or the fragments of a message too large for one. */
export function encodeFrames(message: object): Uint8Array[] {
  const body = pack(message);
  if (body.length <= FRAGMENT_BYTES) return [prefixed(body)];
  if (body.length > MAX_MESSAGE_BYTES) throw messageTooLarge();
  const fragments: Uint8Array[] = [];
  for (let start = 0; start < body.length; start += FRAGMENT_BYTES) {
    const end = start + FRAGMENT_BYTES;
    fragments.push(
      prefixed(pack({ type: 'fragment', bytes: body.subarray(start, end), last: end >= body.length })),
    );
  }
  return fragments;
}

/** Delivers each message until the chunks end. Rejects with a FramingError if they are not frames. */
export async function decodeFrames(
  chunks: AsyncIterable<Uint8Array>,
  deliver: (message: unknown) => void,
): Promise<void> {
  let fragments: Uint8Array[] = [];
  let joinedBytes = 0;
  try {
    for await (const frame of decode(chunks, { maxDataLength: MAX_FRAME_BYTES })) {
      const message = unpackFrame(frame.subarray());
      const type = typeOf(message);
      if (type !== 'fragment') {
        if (fragments.length > 0 && type !== 'control')
          throw new FramingError('misplaced frame: only control frames may come between fragments');
        deliver(message);
        continue;
      }
      const checked = validate(Fragment, message);
      if ('refusal' in checked) throw new FramingError(checked.refusal);
      fragments.push(checked.frame.bytes);
      joinedBytes += checked.frame.bytes.length;
      if (joinedBytes > MAX_MESSAGE_BYTES) throw messageTooLarge();
      if (!checked.frame.last) continue;
      const joined = Buffer.concat(fragments);
      fragments = [];
      joinedBytes = 0;
      deliver(unpackFrame(joined));
    }
    if (fragments.length > 0) throw new FramingError(TRUNCATED);
  } catch (error) {
    const reason = error instanceof Error ? PREFIX_ERRORS[error.name] : undefined;
    throw reason === undefined ? error : new FramingError(reason);
  }
}

const OVERSIZED = `oversized frame: the limit is ${MAX_FRAME_BYTES} bytes, and a larger message must travel in fragments`;

const TRUNCATED = 'truncated frame: the stream ended in the middle of it';

const PREFIX_ERRORS: Record<string, string> = {
  InvalidDataLengthError: OVERSIZED,
  InvalidDataLengthLengthError: OVERSIZED,
  InvalidMessageLengthError: 'malformed frame: its length is not a varint',
  UnexpectedEOFError: TRUNCATED,
};

function messageTooLarge(): FramingError {
  return new FramingError(`oversized message: the limit is ${MAX_MESSAGE_BYTES} bytes`);
}

function typeOf(message: unknown): unknown {
  return typeof message === 'object' && message !== null && 'type' in message ? message.type : undefined;
}

function unpackFrame(bytes: Uint8Array): unknown {
  try {
    return unpack(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  } catch (error) {
    throw new FramingError(
      `malformed frame: it is not one MessagePack value (${String(error).slice(0, 100)})`,
    );
  }
}
