// A terminal's modes, size and foreground process group. Every call copes with a terminal that has hung up.

import { fstatSync, statSync } from 'node:fs';
import { currentPath, identityOf } from './handles.ts';
import { libc } from './libc.ts';
import { processInfo } from './processes.ts';

const TCSANOW = 0;
const TIOCGWINSZ = 0x5413;
const SIG_IGN = 1;
const TERMIOS_BYTES = 64;
const CHARACTERS_AT = 17;
const CHARACTER_COUNT = 19;
/** Offsets in `struct termios`, and the flags there that reading and showing a line depend on. */
const COOKED_FLAGS = [
  [0, 0o400], // ICRNL
  [4, 0o5], // OPOST, ONLCR
  [12, 0o13], // ISIG, ICANON, ECHO
] as const;

const tcgetattr = libc<[number, Buffer]>('int tcgetattr(int fd, void *modes)');
const tcsetattr = libc<[number, number, Buffer]>('int tcsetattr(int fd, int when, void *modes)');
const tcgetpgrp = libc<[number]>('int tcgetpgrp(int fd)');
const tcsetpgrp = libc<[number, number]>('int tcsetpgrp(int fd, int group)');
const getsid = libc<[number]>('int getsid(int pid)');
const getpgrp = libc<[]>('int getpgrp()');
const setpgid = libc<[number, number]>('int setpgid(int pid, int group)');
const ioctl = libc<[number, number, Uint16Array]>('int ioctl(int fd, unsigned long request, void *size)');
const setDisposition = libc<[number, number]>('intptr_t signal(int signal, intptr_t handler)');

/** A `struct termios`. */
export type Modes = Buffer;

export function readModes(terminal: number): Modes | undefined {
  const modes = Buffer.alloc(TERMIOS_BYTES);
  return tcgetattr(terminal, modes) === 0 ? modes : undefined;
}

/** The device of this process's terminal, if one of these descriptors was opened by that name. */
export function terminalDevice(descriptors: readonly number[]): string | undefined {
  return descriptors.flatMap((fd) => {
    const path = tcgetpgrp(fd) < 0 ? '' : currentPath(fd);
    const named = /^\/dev\/(pts\/|tty)\d+$/.test(path) && statSync(path, { throwIfNoEntry: false });
    // In a container, that name may be another terminal's.
    return named && identityOf(named) === identityOf(fstatSync(fd)) ? path : [];
  })[0];
}

/** What has been typed ahead is kept. */
export function writeModes(terminal: number, modes: Modes | undefined): void {
  if (modes) tcsetattr(terminal, TCSANOW, modes);
}

export function isCooked(modes: Modes): boolean {
  return COOKED_FLAGS.every(([offset, flags]) => (modes.readUInt32LE(offset) & flags) === flags);
}

/**
 * For an editor: every key as it comes, unechoed. CR and LF are swapped, so that an Enter typed ahead is
 * already the line end that a command expects, and a pasted CRLF can still be told from two line ends.
 */
export function rawModes(modes: Modes): Modes {
  const raw = Buffer.from(modes);
  raw.writeUInt32LE((raw.readUInt32LE(0) & ~0o2240) | 0o500, 0); // IXON, IGNCR, ISTRIP; ICRNL, INLCR
  raw.writeUInt32LE(raw.readUInt32LE(12) & ~0o100113, 12); // IEXTEN, ECHONL, ECHO, ICANON, ISIG
  raw.set([0, 1], 22); // VTIME, VMIN
  return raw;
}

/** For a relay: bytes pass both ways untouched, since the terminal at the far end sees to them. */
export function transparentModes(modes: Modes): Modes {
  const raw = rawModes(modes);
  raw.writeUInt32LE(raw.readUInt32LE(0) & ~0o500, 0); // ICRNL, INLCR
  raw.writeUInt32LE(raw.readUInt32LE(4) & ~0o1, 4); // OPOST
  return raw;
}

export function isCanonical(modes: Modes): boolean {
  return (modes.readUInt32LE(12) & 0o2) !== 0; // ICANON
}

export function withoutEcho(modes: Modes): Modes {
  const quiet = Buffer.from(modes);
  quiet.writeUInt32LE(quiet.readUInt32LE(12) & ~0o110, 12); // ECHONL, ECHO
  return quiet;
}

export function withoutLines(modes: Modes): Modes {
  const unbuffered = Buffer.from(modes);
  unbuffered.writeUInt32LE(unbuffered.readUInt32LE(12) & ~0o2, 12); // ICANON
  unbuffered.set([0, 1], 22); // VTIME, VMIN
  return unbuffered;
}

/** The part of the modes that means the same on another terminal: all but the speed and the framing of the line. */
export interface PortableModes {
  readonly input: number;
  readonly output: number;
  readonly local: number;
  readonly characters: Uint8Array;
}

export function toPortable(modes: Modes): PortableModes {
  const [input, output, local] = [modes.readUInt32LE(0), modes.readUInt32LE(4), modes.readUInt32LE(12)];
  return { input, output, local, characters: modes.subarray(CHARACTERS_AT, CHARACTERS_AT + CHARACTER_COUNT) };
}

export function fromPortable(
  { input, output, local, characters }: PortableModes,
  base: Modes = Buffer.alloc(TERMIOS_BYTES),
): Modes {
  const modes = Buffer.from(base);
  modes.writeUInt32LE(input, 0);
  modes.writeUInt32LE(output, 4);
  modes.writeUInt32LE(local, 12);
  modes.set(characters.subarray(0, CHARACTER_COUNT), CHARACTERS_AT);
  return modes;
}

/** Returns a function that puts today's modes back, unless the terminal has passed to someone else by then. */
export function rememberModes(terminal: number): () => void {
  const modes = readModes(terminal);
  return () => {
    if (processInfo(process.pid)?.inForeground) writeModes(terminal, modes);
  };
}

/** Settings made with `stty` stand, unless lines could no longer be read or shown under them. Returns those now in force. */
export function keepCooked(terminal: number, lastCooked: Modes | undefined): Modes | undefined {
  const modes = readModes(terminal);
  if (modes && isCooked(modes)) return modes;
  writeModes(terminal, lastCooked);
  return lastCooked;
}

export const DEFAULT_SIZE = { columns: 80, rows: 24 };

/** Undefined for anything but a terminal that has been told its size. */
export function windowSize(terminal: number): { columns: number; rows: number } | undefined {
  const size = new Uint16Array(4);
  const [rows, columns] = ioctl(terminal, TIOCGWINSZ, size) === 0 ? size : [];
  return rows && columns ? { columns, rows } : undefined;
}

export function foregroundGroup(terminal: number): number | undefined {
  const group = tcgetpgrp(terminal);
  return group > 0 ? group : undefined;
}

/** From the background this needs SIGTTOU to be ignored. It fails if the group no longer exists. */
export function setForegroundGroup(terminal: number, group: number): boolean {
  return tcsetpgrp(terminal, group) === 0;
}

export function ownGroup(): number {
  return getpgrp();
}

export function leadsSession(): boolean {
  return getsid(0) === process.pid;
}

/** Moves this process to a group, or to one of its own. A session's leader stays where it is. */
export function joinGroup(group = process.pid): void {
  setpgid(0, group);
}

/** Truly ignores them: a JavaScript listener would make the call that raised SIGTTOU start over for ever. */
export function ignoreSignals(...ignored: number[]): void {
  for (const signal of ignored) setDisposition(signal, SIG_IGN);
}
