// Whole messages with descriptors attached, over a socket pair, at one system call each.

import { closeSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { memoryFile } from './descriptors.ts';
import { lazy } from './lazy.ts';
import { checked, isSystemError, koffi, libc } from './libc.ts';

const AF_UNIX = 1;
const SOCK_SEQPACKET = 5;
const SOCK_CLOEXEC = 0o2000000;
const SOL_SOCKET = 1;
const SCM_RIGHTS = 1;
const SHUT_WR = 1;
const MSG_DONTWAIT = 0x40;
const MSG_NOSIGNAL = 0x4000;
const MSG_CMSG_CLOEXEC = 0x40000000;
const POLLIN = 1;
const CONTROL_HEADER_BYTES = 16;
const MAX_DESCRIPTORS = 64;
/** Well within a socket's buffer. Longer text travels as a file, the last of the descriptors. */
const PACKET_BYTES = 64 * 1024;
const IN_A_FILE = '\0';

const socketpair = libc<[number, number, number, Int32Array]>(
  'int socketpair(int domain, int type, int protocol, void *fds)',
);
const sendmsg = libc<[number, BigUint64Array, number]>('long sendmsg(int fd, void *message, int flags)');
const recvmsg = libc<[number, BigUint64Array, number]>('long recvmsg(int fd, void *message, int flags)');
const poll = libc<[Int32Array, number, number]>('int poll(void *fds, unsigned long count, int timeout)');
const shutdown = libc<[number, number]>('int shutdown(int fd, int how)');

/** One `struct msghdr` with all that it points to, used for every packet. */
const message = lazy(() => {
  const [vectorAt, controlAt, dataAt] = [56, 72, 512];
  const memory = new ArrayBuffer(dataAt + PACKET_BYTES);
  const address = (offset: number) => koffi().address(memory) + BigInt(offset);
  const header = new BigUint64Array(memory, 0, 9);
  header.set([0n, 0n, address(vectorAt), 1n, address(controlAt), 0n, 0n, address(dataAt), 0n]);
  return {
    header,
    control: new Int32Array(memory, controlAt, 4 + MAX_DESCRIPTORS),
    data: Buffer.from(memory, dataAt),
  };
});
const CONTROL_LENGTH = 5;
const DATA_LENGTH = 8;

export interface Packet {
  readonly text: string;
  readonly descriptors: number[];
}

export function createPacketPair(): [number, number] {
  const fds = new Int32Array(2);
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds));
  return [fds[0] as number, fds[1] as number];
}

export function sendPacket(socket: number, text: string, descriptors: readonly number[] = []): void {
  if (Buffer.byteLength(text) > PACKET_BYTES) {
    const file = memoryFile(Buffer.from(text));
    try {
      return sendPacket(socket, IN_A_FILE, [...descriptors, file]);
    } finally {
      closeSync(file);
    }
  }
  const { header, control, data } = message();
  const controlBytes = descriptors.length === 0 ? 0 : CONTROL_HEADER_BYTES + 4 * descriptors.length;
  control.set([controlBytes, 0, SOL_SOCKET, SCM_RIGHTS, ...descriptors]);
  header[CONTROL_LENGTH] = BigInt(controlBytes);
  header[DATA_LENGTH] = BigInt(data.write(text));
  checked(sendmsg(socket, header, MSG_NOSIGNAL));
}

/** Never waits. From a peer that is not trusted, descriptors are dropped, and so is text that came as a file. */
export function receivePacket(socket: number, peer: 'trusted' | 'untrusted'): Packet | 'none' | 'closed' {
  const { header, control, data } = message();
  header[CONTROL_LENGTH] = BigInt(peer === 'trusted' ? control.byteLength : 0);
  header[DATA_LENGTH] = BigInt(PACKET_BYTES);
  const size = recvmsg(socket, header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size <= 0) return size < 0 && koffi().errno() === constants.errno.EAGAIN ? 'none' : 'closed';
  const descriptors =
    header[CONTROL_LENGTH] === 0n ? [] : [...control.subarray(4, (control[0] as number) / 4)];
  const text = data.toString('utf8', 0, size);
  const file = text === IN_A_FILE ? descriptors.pop() : undefined;
  if (file === undefined) return { text, descriptors };
  const long = readFileSync(file, 'utf8');
  closeSync(file);
  return { text: long, descriptors };
}

const polled = new Int32Array(2);

/** Holds the thread until a packet may have come, for no longer than `limitMs`. */
export function awaitPacket(socket: number, limitMs: number): void {
  polled[0] = socket;
  polled[1] = POLLIN;
  poll(polled, 1, Math.max(0, Math.ceil(limitMs)));
}

/** The peer reads the end, and can still write. */
export function stopSending(socket: number): void {
  shutdown(socket, SHUT_WR);
}

export function isPeerGone(error: unknown): boolean {
  return isSystemError(error, 'EPIPE', 'ECONNRESET');
}
