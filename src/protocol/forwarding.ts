// Sending on a frame that was received. Decoding forgets how its numbers were written, so they are marked again.

import type { FromBridge, ToBridge } from './bridge-frames.ts';
import { type WireEntries, WireFloat, type WireValue, wireInt } from './values.ts';

function marked(value: WireValue): WireValue {
  if (typeof value === 'number') return wireInt(value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  if (Array.isArray(value)) return value.map(marked);
  if ('float' in value) return new WireFloat(value.float);
  if ('tag' in value) return { tag: value.tag, payload: marked(value.payload) };
  return { ...value, values: value.values.map(marked) };
}

/** Changes the frame in place. */
export function forwardable<Frame extends ToBridge | FromBridge>(received: Frame): Frame {
  const frame: ToBridge | FromBridge = received;
  if (frame.type === 'dispatch') {
    if (frame.bindings) frame.bindings = marked(frame.bindings) as WireEntries;
    if (frame.program.kind === 'hook') frame.program.args = frame.program.args.map(marked);
  } else if (frame.type === 'event') {
    if (frame.kind === 'surface') frame.value = marked(frame.value);
    else if (frame.kind === 'boundary-surface') frame.values = frame.values.map(marked);
    else if (frame.kind === 'report' && frame.report.kind === 'ran' && frame.report.value !== undefined)
      frame.report.value = marked(frame.report.value);
  }
  return received;
}
