// A key and its echo are the frames that a person waits for, and each is the last one over again but for a few
// bytes. So they are cast from a mould, and known by it. The result is ordinary MessagePack, and whatever does not
// fit a mould takes the ordinary way.

import { lazy } from '../os/lazy.ts';
import type { BridgeControl, BridgeEvent } from './bridge-frames.ts';
import { pack } from './message-pack.ts';

/** So that the frame's length takes one byte. */
const MOST_BYTES = 48;
const MAX_SEQUENCE = 0xffffffff;

export interface Mouldable {
  readonly kind?: string;
  readonly stream?: string;
  readonly sequence?: number;
  readonly bytes?: Uint8Array;
}

// Typed in full, so that a field added to either frame cannot be left out here.
const key = (bytes: Uint8Array): Required<Extract<BridgeControl, { kind: 'input' }>> => ({
  type: 'control',
  kind: 'input',
  stream: 'terminal',
  bytes,
});
const echo = (sequence: number, bytes: Uint8Array): Required<Extract<BridgeEvent, { kind: 'stdio' }>> => ({
  type: 'event',
  sequence,
  kind: 'stdio',
  stream: 'terminal',
  bytes,
});

/** Each ends with the count of its bytes. */
const moulds = lazy(() => {
  const none = new Uint8Array(0);
  const echoMould = Buffer.from(pack(echo(MAX_SEQUENCE, none)));
  return { key: Buffer.from(pack(key(none))), echo: echoMould, sequenceAt: echoMould.indexOf(0xff) };
});

/** The whole frame, with its length. */
export function cast({ kind, stream, sequence = 0, bytes }: Mouldable): Buffer | undefined {
  const isKeyOrEcho = stream === 'terminal' && (kind === 'input' || kind === 'stdio');
  if (!isKeyOrEcho || bytes === undefined || bytes.length > MOST_BYTES || sequence > MAX_SEQUENCE)
    return undefined;
  const { key, echo, sequenceAt } = moulds();
  const mould = kind === 'input' ? key : echo;
  const frame = Buffer.allocUnsafe(1 + mould.length + bytes.length);
  frame[0] = mould.length + bytes.length;
  frame.set(mould, 1);
  if (mould === echo) frame.writeUInt32BE(sequence, 1 + sequenceAt);
  frame[mould.length] = bytes.length;
  frame.set(bytes, 1 + mould.length);
  return frame;
}

/** `body` is a frame without its length. */
export function recognise(body: Buffer): object | undefined {
  const mould = moulds();
  if (fits(body, mould.key, 0, mould.key.length - 1) && endsAfterBytes(body, mould.key))
    return key(body.subarray(mould.key.length));
  const { sequenceAt } = mould;
  const isEcho =
    fits(body, mould.echo, 0, sequenceAt) &&
    fits(body, mould.echo, sequenceAt + 4, mould.echo.length - 1) &&
    endsAfterBytes(body, mould.echo);
  return isEcho ? echo(body.readUInt32BE(sequenceAt), body.subarray(mould.echo.length)) : undefined;
}

function fits(body: Buffer, mould: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (body[at] !== mould[at]) return false;
  return true;
}

const endsAfterBytes = (body: Buffer, mould: Buffer) => body[mould.length - 1] === body.length - mould.length;
