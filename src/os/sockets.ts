// Unix socket pairs, and passing descriptors over them.

import { checked, koffi, libc } from './libc.ts';

const AF_UNIX = 1;
const SOCK_STREAM = 1;
const SOCK_CLOEXEC = 0o2000000;
const SOL_SOCKET = 1;
const SCM_RIGHTS = 1;
const MSG_NOSIGNAL = 0x4000;
const MSG_CMSG_CLOEXEC = 0x40000000;
/** `struct cmsghdr`: its length, level and type. The descriptors follow. */
const CONTROL_HEADER_BYTES = 16;
const MAX_DESCRIPTORS = 8;

const socketpair = libc<[number, number, number, Int32Array]>(
  'int socketpair(int domain, int type, int protocol, void *fds)',
);
const sendmsg = libc<[number, BigUint64Array, number]>('long sendmsg(int fd, void *message, int flags)');
const recvmsg = libc<[number, BigUint64Array, number]>('long recvmsg(int fd, void *message, int flags)');

export function createSocketPair(): [number, number] {
  const fds = new Int32Array(2);
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds));
  return [fds[0] as number, fds[1] as number];
}

/** A `struct msghdr` for one byte and `count` descriptors. One allocation holds all that it points to. */
function oneByteMessage(count: number): { header: BigUint64Array; byte: Buffer; control: Buffer } {
  const [vectorAt, byteAt, controlAt] = [56, 72, 80];
  const controlBytes = CONTROL_HEADER_BYTES + 4 * count;
  const memory = new ArrayBuffer(controlAt + CONTROL_HEADER_BYTES + 4 * MAX_DESCRIPTORS);
  const address = (offset: number) => koffi().address(memory) + BigInt(offset);
  const header = new BigUint64Array(memory);
  header.set([
    0n,
    0n,
    address(vectorAt),
    1n,
    address(controlAt),
    BigInt(controlBytes),
    0n,
    address(byteAt),
    1n,
  ]);
  return {
    header,
    byte: Buffer.from(memory, byteAt, 1),
    control: Buffer.from(memory, controlAt, controlBytes),
  };
}

/** Sends one byte with descriptors attached. */
export function sendDescriptors(socket: number, byte: number, descriptors: readonly number[]): void {
  const message = oneByteMessage(descriptors.length);
  message.byte[0] = byte;
  message.control.writeUInt32LE(message.control.length, 0);
  message.control.writeInt32LE(SOL_SOCKET, 8);
  message.control.writeInt32LE(SCM_RIGHTS, 12);
  for (const [index, fd] of descriptors.entries())
    message.control.writeInt32LE(fd, CONTROL_HEADER_BYTES + 4 * index);
  checked(sendmsg(socket, message.header, MSG_NOSIGNAL));
}

/**
 * Waits for the first byte on a socket and takes the descriptors that came with it. This must precede
 * any `net.Socket` on it, which would discard them.
 */
export function receiveDescriptors(socket: number): { bytes: Buffer; descriptors: number[] } {
  const message = oneByteMessage(MAX_DESCRIPTORS);
  const received = checked(recvmsg(socket, message.header, MSG_CMSG_CLOEXEC));
  const descriptors: number[] = [];
  const end = message.control.readUInt32LE(0);
  for (let at = CONTROL_HEADER_BYTES; at < end; at += 4) descriptors.push(message.control.readInt32LE(at));
  return { bytes: message.byte.subarray(0, received), descriptors };
}
