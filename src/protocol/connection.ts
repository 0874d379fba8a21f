// What each side of the seam sees of the other, whatever lies between.

import * as v from 'valibot';
import { EngineFrame, FrontEndFrame } from './frames.ts';
import { PROTOCOL_VERSION } from './limits.ts';

export interface Link<Frame> {
  /** Does nothing once the link is closed. */
  send(frame: Frame): void;
  /** What was sent before still arrives. */
  close(): void;
}

export interface Receiver {
  /** A frame as it was decoded, not validated yet. */
  receive(frame: unknown): void;
  /** The other side broke the framing. Nothing more will be read, but it can still be told why. */
  malformed(reason: string): void;
  /** Called once, last. */
  closed(reason: string): void;
}

/** Serves one session. `descriptors` are those that came with the attach; the engine does not close them. */
export type Engine = (link: Link<EngineFrame>, descriptors: readonly number[]) => Receiver;

export interface Connection extends Link<FrontEndFrame> {
  /** The last resort, for an engine that no longer answers. */
  kill(): void;
}

/** Reaches an engine. `descriptors` go with the first frame, which is the attach. */
export type Transport = (receiver: Receiver, descriptors: readonly number[]) => Connection;

export type Validated<Frame> = { readonly frame: Frame } | { readonly refusal: string };

export function validate<Frame>(schema: v.GenericSchema<Frame>, input: unknown): Validated<Frame> {
  try {
    const result = v.safeParse(schema, input, { abortEarly: true });
    if (result.success) return { frame: result.output };
    const [issue] = result.issues;
    return {
      refusal: `malformed frame: ${v.getDotPath(issue) ?? 'its top level'}: ${issue.message.slice(0, 200)}`,
    };
  } catch (error) {
    if (error instanceof RangeError) return { refusal: 'malformed frame: it nests too deeply' };
    throw error;
  }
}

/** Another version's frames may differ in any other way, so the version is judged first. */
function versioned<Frame>(
  schema: v.GenericSchema<Frame>,
  peer: string,
): (input: unknown) => Validated<Frame> {
  return (input) => {
    const version =
      typeof input === 'object' && input !== null && 'version' in input ? input.version : undefined;
    if (typeof version !== 'number' || version === PROTOCOL_VERSION) return validate(schema, input);
    return {
      refusal: `the ${peer} speaks protocol version ${version}, and this side speaks ${PROTOCOL_VERSION}`,
    };
  };
}

export const validateFrontEndFrame = versioned(FrontEndFrame, 'front-end');
export const validateEngineFrame = versioned(EngineFrame, 'engine');
