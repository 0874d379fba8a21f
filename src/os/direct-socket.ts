// Reading a socket, a pipe or a terminal with the least delay. Node's streams allocate 64 KiB for each read and pass
// it through a queue, which takes longer than all that is then done with a key or a small frame.

import { type OnReadOpts, Socket, type SocketConstructorOpts } from 'node:net';
import { CHUNK_BYTES } from './descriptors.ts';
import { lazy } from './lazy.ts';

const scratch = lazy(() => Buffer.allocUnsafeSlow(CHUNK_BYTES));

/** Options for a socket, under which each read goes straight to `onBytes`, which may keep it. */
export function readingInto(
  onBytes: (bytes: Buffer) => void,
): SocketConstructorOpts & { onread: OnReadOpts } {
  const buffer = scratch();
  const callback = (count: number) => {
    const bytes = Buffer.allocUnsafe(count);
    bytes.set(new Uint8Array(buffer.buffer, 0, count));
    onBytes(bytes);
    return true;
  };
  return { onread: { buffer, callback } };
}

/** It keeps nothing for a later listener, so listen for `data` before the event loop turns. */
export function directSocket(options: SocketConstructorOpts): Socket {
  const socket: Socket = new Socket({ ...options, ...readingInto((bytes) => socket.emit('data', bytes)) });
  return socket;
}
