// Redirects. Files open in the order stdin, stdout, stderr, and close however the body ends.

import { closeSync, fstatSync } from 'node:fs';
import { memoryFile } from '../../os/descriptors.ts';
import { closeWrittenFile } from '../../os/spawn.ts';
import { counted } from '../codecs/shown.ts';
import type { Context } from '../context.ts';
import { Failure, fail, orFail } from '../halt.ts';
import { DescriptorSink } from '../io/descriptor-sink.ts';
import { Input } from '../io/input.ts';
import { openForReading, openForWriting } from '../io/open.ts';
import { settlingAfter } from '../io/output.ts';
import { Replacement } from '../io/replacement.ts';
import { NullSink, type Sink } from '../io/sink.ts';
import { type Block, force } from '../machine/block.ts';
import { poll } from '../machine/fiber.ts';
import { reserve } from '../machine/heap.ts';
import { machine, spendTime } from '../machine/registers.ts';
import type { Steps } from '../machine/steps.ts';
import { anchorPath } from '../paths.ts';
import { indivisible } from '../processes/foreground.ts';
import { toText } from '../values/text.ts';
import type { Value } from '../values/value.ts';
import { recordingRedirected, recordingWrite, recordRead } from './audit.ts';

export type WriteMode = 'replace' | 'stream' | 'append';

interface Target<Kind> {
  readonly kind: Kind;
  readonly operand: Value;
}

interface Redirects {
  readonly stdin?: Target<'file' | 'text'>;
  readonly stdout?: Target<WriteMode>;
  readonly stderr?: Target<WriteMode> | Target<'merge'>;
}

const NULL_DEVICE = '/dev/null';
/** Stands in for it, unless an audit or a grant must see it opened. */
const nowhere = new NullSink();

/** These name the streams of the command, which are not those of the engine's process. */
const STANDARD_STREAMS = new Map<string, 'stdin' | 'stdout' | 'stderr'>(
  (['stdin', 'stdout', 'stderr'] as const).flatMap((stream, fd) =>
    [`/dev/${stream}`, `/dev/fd/${fd}`, `/proc/self/fd/${fd}`].map((path) => [path, stream] as const),
  ),
);

/** `isCommand` tells a body that is one command and nothing else. */
export function redirect(redirects: Redirects, body: Block, isCommand: boolean): Steps {
  const { stdout } = redirects;
  const mustCommit = stdout?.kind === 'replace' && stdout.operand !== NULL_DEVICE;
  const steps = indivisible(redirecting(redirects, body), mustCommit);
  return isCommand ? recordingRedirected(steps) : steps;
}

function* redirecting(redirects: Redirects, body: Block): Steps<Value> {
  const { fiber } = machine;
  const outer = fiber.context;
  const files = new OpenFiles(outer);
  spendTime();
  try {
    const stdin = redirects.stdin ? yield* files.input(redirects.stdin) : outer.stdin;
    const stdout = redirects.stdout ? yield* files.output(redirects.stdout, outer.stdout) : outer.stdout;
    let { stderr } = outer;
    if (redirects.stderr)
      stderr = redirects.stderr.kind === 'merge' ? stdout : yield* files.output(redirects.stderr, stdout);
    // As `withContext` does, without a second generator for each command that is redirected.
    fiber.context = { ...outer, stdin, stdout, stderr };
    const value =
      files.sinks.length > 0 ? yield* settlingAfter(files.sinks, () => force(body)) : yield force(body);
    files.replacing?.commit();
    return value;
  } catch (halt) {
    if (halt instanceof Failure) files.replacing?.explainDiscard(halt);
    throw halt;
  } finally {
    fiber.context = outer;
    files.close();
  }
}

/** What is left to do for a `>`. */
interface Replacing {
  commit(): void;
  /** A log that is lost with its command's failure must not be lost in silence. */
  explainDiscard(failure: Failure): void;
}

class OpenFiles {
  readonly sinks: DescriptorSink[] = [];
  private readonly sinksByPath = new Map<string, Sink>();
  private readonly cleanups: (() => void)[] = [];
  replacing: Replacing | undefined;

  constructor(private readonly outer: Context) {}

  *input({ kind, operand }: Target<'file' | 'text'>): Steps<Input> {
    const text = toText(operand);
    if (kind === 'file' && STANDARD_STREAMS.get(text) === 'stdin') return this.outer.stdin;
    const fd = kind === 'file' ? yield* openForReading(text) : hereString(text);
    this.cleanups.push(() => closeSync(fd));
    if (kind === 'file') recordRead(text);
    return new Input(fd);
  }

  *output({ kind, operand }: Target<WriteMode>, stdout: Sink): Steps<Sink> {
    const written = toText(operand);
    if (written === '') fail('cannot write: the path is empty');
    const path = anchorPath(written, this.outer.shell);
    const standard = STANDARD_STREAMS.get(path);
    if (standard === 'stdout') return stdout;
    if (standard === 'stderr') return this.outer.stderr;
    if (path === NULL_DEVICE && !this.outer.trail && !this.outer.authority.confines) return nowhere;
    // Opened twice, the streams would overwrite each other, or one would be renamed away.
    const file = path.replace(/\/(?:\.?\/)+/g, '/');
    const shared = this.sinksByPath.get(file);
    if (shared) return shared;

    const what = `cannot write \`${written}\``;
    const record = recordingWrite(path, kind);
    let outcome: Parameters<typeof record>[0] = 'failed';
    this.cleanups.push(() => record(outcome));
    const replacement = kind === 'replace' ? orFail(what, () => Replacement.begin(written)) : undefined;
    const fd = replacement?.fd ?? (yield* openForWriting(written, kind === 'append' ? 'append' : 'stream'));
    const sink = new DescriptorSink(fd, `\`${written}\``);
    outcome = replacement ? 'aborted' : 'committed';
    this.sinks.push(sink);
    this.sinksByPath.set(file, sink);
    this.cleanups.push(() => {
      sink.release();
      closeWrittenFile(fd);
      replacement?.discard();
    });
    if (replacement) {
      this.replacing = {
        explainDiscard({ hints }) {
          const { size } = fstatSync(fd);
          if (size === 0 || outcome !== 'aborted' || sink.broken) return;
          hints.push(
            `\`>\` left \`${written}\` as it was, and discarded ${counted(size, 'byte')}; \`>~\` keeps the output of a command that fails`,
          );
        },
        commit() {
          poll();
          // The body may have caught the failure of a write.
          if (sink.broken) throw sink.broken();
          outcome = 'failed';
          orFail(what, () => replacement.commit());
          outcome = 'committed';
        },
      };
    }
    return sink;
  }

  close(): void {
    for (const cleanup of this.cleanups.reverse()) cleanup();
  }
}

function hereString(text: string): number {
  reserve(text.length * 3);
  return orFail('cannot hold the here string', () => memoryFile(Buffer.from(text.replace(/^\r?\n/, ''))));
}
