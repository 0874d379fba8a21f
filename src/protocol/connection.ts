// What each side of the seam sees of the other, whatever lies between.

import * as v from 'valibot';
import { EngineFrame, FrontEndFrame } from './frames.ts';
import { MAX_FRAME_DEPTH, PROTOCOL_VERSION } from './limits.ts';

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

/**
 * Serves one session. `descriptors` are those that came with the attach; the engine does not close them. It only
 * lends the `bytes` of an event, so a link that keeps them must copy them.
 */
export type Engine = (link: Link<EngineFrame>, descriptors: readonly number[]) => Receiver;

export interface Connection<Frame = FrontEndFrame> extends Link<Frame> {
  /** The last resort, for an engine that no longer answers. */
  kill(): void;
}

/** Reaches an engine. `descriptors` go with the first frame, which is the attach. */
export type Transport<Frame = FrontEndFrame> = (
  receiver: Receiver,
  descriptors: readonly number[],
) => Connection<Frame>;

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
    if (error instanceof RangeError)
      return { refusal: `malformed frame: it nests past the limit of ${MAX_FRAME_DEPTH}` };
    throw error;
  }
}

/** The parts of a valibot variant, or of one of its objects, that say which frames it is for. */
interface Tagged<Frame> extends v.GenericSchema<Frame> {
  readonly key?: string;
  readonly options?: readonly Tagged<Frame>[];
  readonly entries?: Readonly<Record<string, object>>;
}

function tagOf(schema: Tagged<unknown> | undefined, key: string): unknown {
  if (schema?.options) return tagOf(schema.options[0], key);
  const tag = schema?.entries?.[key];
  return tag && 'literal' in tag ? tag.literal : undefined;
}

/** Goes straight to the alternative that a frame's tags name, where valibot would try each in turn. */
function selector<Frame>(schema: Tagged<Frame>): (input: object) => v.GenericSchema<Frame> {
  const { key, options } = schema;
  if (key === undefined || options === undefined) return () => schema;
  const byTag = new Map(options.map((option) => [tagOf(option, key), selector(option)]));
  return (input) => byTag.get(Reflect.get(input, key))?.(input) ?? schema;
}

/** Another version's frames may differ in any other way, so the version is judged first. */
export function versioned<Frame>(schema: Tagged<Frame>, peer: string): (input: unknown) => Validated<Frame> {
  const select = selector(schema);
  return (input) => {
    if (typeof input !== 'object' || input === null) return validate(schema, input);
    const version = 'version' in input ? input.version : undefined;
    if (typeof version !== 'number' || version === PROTOCOL_VERSION) return validate(select(input), input);
    return {
      refusal: `the ${peer} speaks protocol version ${version}, and this side speaks ${PROTOCOL_VERSION}`,
    };
  };
}

export const validateFrontEndFrame = versioned<FrontEndFrame>(FrontEndFrame, 'front-end');
export const validateEngineFrame = versioned<EngineFrame>(EngineFrame, 'engine');
