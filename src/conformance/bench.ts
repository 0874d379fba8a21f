// What one check has to work with. All that it opens is released when the check ends, however it ends.

import { randomBytes } from 'node:crypto';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { processInfo } from '../os/processes.ts';
import type { Transport } from '../protocol/connection.ts';
import type { Attach, FrontEndFrame } from '../protocol/frames.ts';
import { PROTOCOL_VERSION } from '../protocol/limits.ts';
import { StreamLink } from '../protocol/transports/stream.ts';
import type { Check, Subject } from './check.ts';
import { Probe } from './probe.ts';

export const DEFAULT_PATIENCE_MS = 40_000;
const PROCESS_POLL_MS = 5;

/** Rejects, with what was wrong, if the engine fails the check. */
export async function runCheck(check: Check, subject: Subject): Promise<void> {
  const bench = new Bench(subject);
  try {
    await check.run(bench);
    for (const probe of bench.probes) await probe.detach();
  } finally {
    bench.release();
  }
}

export function attachFrame(changes: Partial<Attach> = {}): Attach {
  return {
    type: 'attach',
    version: PROTOCOL_VERSION,
    builtins: [],
    cwd: '/',
    environment: ['PATH=/usr/local/bin:/usr/bin:/bin'],
    strays: { kind: 'end', mark: randomBytes(8).toString('hex') },
    endpoint: { kind: 'none' },
    ...changes,
  };
}

/** For one use. */
export function transportOver(stream: Duplex): Transport {
  return (receiver) => {
    const link = new StreamLink<FrontEndFrame>(stream);
    void link.listen(receiver).then(() => receiver.closed('the stream ended'));
    return { send: (frame) => link.send(frame), close: () => link.close(), kill: () => stream.destroy() };
  };
}

export class Bench {
  readonly probes: Probe[] = [];
  private readonly cleanups: (() => void)[] = [];
  private readonly patienceMs: number;

  constructor(readonly subject: Subject) {
    this.patienceMs = subject.patienceMs ?? DEFAULT_PATIENCE_MS;
  }

  /** A connection on which nothing has been sent. */
  connect(descriptors: readonly number[] = [], transport = this.subject.transport): Probe {
    const probe = new Probe(transport, descriptors, this.patienceMs);
    this.probes.push(probe);
    return probe;
  }

  /** The same, with the stream beneath it, to write anything on and to see the engine's bytes. */
  connectBytes(): { probe: Probe; stream: Duplex; received: Buffer[] } {
    const stream = this.subject.openBytes?.();
    if (stream === undefined) throw new Error('this check needs a byte stream, and does not say so');
    const received: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => received.push(chunk));
    this.cleanups.push(() => stream.destroy());
    return { probe: this.connect([], transportOver(stream)), stream, received };
  }

  async attach(changes: Partial<Attach> = {}, probe = this.connect()): Promise<Probe> {
    probe.send(attachFrame(changes));
    await probe.until('the answer to the attach', () => probe.frames[0]?.type === 'attached');
    return probe;
  }

  /** A session whose stdio is three files, and a way to read what it has written to them. */
  async attachStdio(input: string, terminal?: number) {
    const directory = this.directory();
    writeFileSync(`${directory}/stdin`, input);
    const descriptors = ['stdin', 'stdout', 'stderr'].map((name) => {
      const fd = openSync(`${directory}/${name}`, name === 'stdin' ? 'r' : 'a');
      this.cleanups.push(() => closeSync(fd));
      return fd;
    });
    const probe = await this.attach(
      { endpoint: { kind: 'fds', terminal: terminal !== undefined } },
      this.connect(terminal === undefined ? descriptors : [...descriptors, terminal]),
    );
    return { probe, written: (name: 'stdout' | 'stderr') => readFileSync(`${directory}/${name}`, 'utf8') };
  }

  directory(): string {
    const directory = mkdtempSync(`${tmpdir()}/ral-conformance-`);
    this.cleanups.push(() => rmSync(directory, { recursive: true, force: true }));
    return directory;
  }

  /** Only a parent hears of an exit, so this has to look. */
  async processEnds(pid: number): Promise<void> {
    for (const end = performance.now() + this.patienceMs; processInfo(pid); await delay(PROCESS_POLL_MS)) {
      if (performance.now() > end) throw new Error(`process ${pid} is still running`);
    }
  }

  release(): void {
    for (const probe of this.probes) probe.kill();
    for (const cleanup of this.cleanups.reverse()) cleanup();
  }
}
