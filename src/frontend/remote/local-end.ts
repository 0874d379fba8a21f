// The front-end's half of a `streamed` endpoint, and what it can ask of the link.

import type { BridgeAttach, BridgeEvent, InputName } from '../../protocol/bridge-frames.ts';
import type { Stream } from '../../protocol/frames.ts';
import type { InputChannel } from './input-channel.ts';

export type EndpointEvent = Extract<BridgeEvent, { kind: 'stdio' | 'modes' | 'unread' }>;

export interface FarEnd {
  readonly input: Readonly<Record<InputName, InputChannel>>;
  /** False if the bridge made do without the PTY that was asked for. */
  readonly hasTerminal: boolean;
  /** This much output has been dealt with. */
  consumed(bytes: number): void;
  endOutput(stream: Stream): void;
  /** The person pressed Ctrl-C, which ends a link that does not answer. */
  noteInterrupt(): void;
  cut(reason: string): void;
}

export interface LocalEnd {
  readonly endpoint: BridgeAttach['endpoint'];
  /** Output is waiting to be written, so whatever came after it waits too. */
  readonly isCongested?: boolean;
  connect(far: FarEnd): void;
  hear(event: EndpointEvent): void;
  /** A turn may read standard input. */
  startInput?(): void;
  /** A Leased turn is outstanding, where none was. Returns the keys that were typed before it. */
  beginLease?(): Uint8Array | undefined;
  /** A job has been given the far terminal. */
  jobStarted?(): void;
  endLease?(): void;
  close(): void;
}
