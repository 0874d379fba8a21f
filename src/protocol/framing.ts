// Frames on a byte stream: a varint length, then one plain MessagePack map.

import { decode, encode } from 'it-length-prefixed';
import { Packr } from 'msgpackr/pack';
import { validate } from './connection.ts';
import { Fragment } from './frames.ts';
import { FRAGMENT_BYTES, MAX_FRAME_BYTES, MAX_MESSAGE_BYTES } from './limits.ts';

const messagePack = new Packr({ useRecords: false, int64AsType: 'auto', skipValues: [undefined] });

export class FramingError extends Error {}

const prefixed = (body: Uint8Array): Uint8Array => encode.single(body).subarray();

/** One frame, or the fragments of a message too large for one. */
export function encodeFrames(message: object): Uint8Array[] {
  const body = messagePack.pack(message);
  if (body.length <= FRAGMENT_BYTES) return [prefixed(body)];
  if (body.length > MAX_MESSAGE_BYTES) throw messageTooLarge();
  const fragments: Uint8Array[] = [];
  for (let start = 0; start < body.length; start += FRAGMENT_BYTES) {
    const end = start + FRAGMENT_BYTES;
    fragments.push(
      prefixed(
        messagePack.pack({ type: 'fragment', bytes: body.subarray(start, end), last: end >= body.length }),
      ),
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
      const message = unpack(frame.subarray());
      if (!isFragment(message)) {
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
      deliver(unpack(joined));
    }
  } catch (error) {
    const reason = error instanceof Error ? PREFIX_ERRORS[error.name] : undefined;
    throw reason === undefined ? error : new FramingError(reason);
  }
}

const OVERSIZED = `oversized frame: the limit is ${MAX_FRAME_BYTES} bytes, and a larger message must travel in fragments`;

const PREFIX_ERRORS: Record<string, string> = {
  InvalidDataLengthError: OVERSIZED,
  InvalidDataLengthLengthError: OVERSIZED,
  InvalidMessageLengthError: 'malformed frame: its length is not a varint',
  UnexpectedEOFError: 'malformed frame: the stream ended in the middle of it',
};

function messageTooLarge(): FramingError {
  return new FramingError(`oversized message: the limit is ${MAX_MESSAGE_BYTES} bytes`);
}

function isFragment(message: unknown): boolean {
  return typeof message === 'object' && message !== null && 'type' in message && message.type === 'fragment';
}

function unpack(bytes: Uint8Array): unknown {
  try {
    return messagePack.unpack(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  } catch (error) {
    throw new FramingError(
      `malformed frame: it is not one MessagePack value (${String(error).slice(0, 100)})`,
    );
  }
}
