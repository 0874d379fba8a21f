// Writes plain MessagePack that loses nothing. This is msgpackr, with what it would blur put right.

import { addExtension, Packr, RESERVE_START_SPACE } from 'msgpackr/pack';
import { WireFloat } from './values.ts';

const messagePack = new Packr({
  useRecords: false,
  structuredClone: false,
  skipValues: [undefined],
});

/** A map of one entry, its key, and the marker of a 64-bit float. */
const FLOAT_HEAD = Buffer.from('\x81\xa5float\xcb', 'latin1');

// The bytes are written in place, so the extension's type never reaches the wire.
addExtension({
  Class: WireFloat,
  type: 1,
  pack({ float }: WireFloat, allocate: (size: number) => { target: Buffer; position: number }) {
    const { target, position } = allocate(FLOAT_HEAD.length + 8);
    target.set(FLOAT_HEAD, position);
    target.writeDoubleBE(float, position + FLOAT_HEAD.length);
  },
} as unknown as Parameters<typeof addExtension>[0]);

type Fields = Readonly<Record<string, unknown>>;

/** The first `headroom` bytes of the result are left for the caller to fill. */
export function pack(message: object, headroom = 0): Buffer {
  return messagePack.pack(withWideCounts(message as Fields), RESERVE_START_SPACE | headroom);
}

/** msgpackr writes a number past 32 bits as a float. Values see to that themselves; these are the counts. */
function withWideCounts(fields: Fields): Fields {
  let widened = fields;
  for (const key in fields) {
    const field = fields[key];
    const isWide = typeof field === 'number' && field > 0xffffffff && Number.isSafeInteger(field);
    const sent = isWide ? BigInt(field) : key === 'report' ? withWideCounts(field as Fields) : field;
    if (sent !== field) widened = { ...widened, [key]: sent };
  }
  return widened;
}
