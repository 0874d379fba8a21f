// The audit trail: what ran and how it settled, in the order that each fact became true.

import { isSystemError } from '../../os/libc.ts';
import { type Context, context, withContext } from '../context.ts';
import * as disk from '../files/disk.ts';
import { Denial, unrecorded } from '../grants/denial.ts';
import { Failure, siteRecord } from '../halt.ts';
import { ForwardingSink, MemorySink } from '../io/sink.ts';
import type { Block } from '../machine/block.ts';
import { machine } from '../machine/registers.ts';
import { runSteps, type Steps } from '../machine/steps.ts';
import { anchorPath } from '../paths.ts';
import type { Invocation } from '../processes/external.ts';
import { statusOf } from '../turn/report.ts';
import { Dict } from '../values/dict.ts';
import { List } from '../values/list.ts';
import { optional, type Value, Variant } from '../values/value.ts';
import { caught, errorValue } from './recovery.ts';
import type { WriteMode } from './redirect.ts';

const KEPT_OUTPUT_BYTES = 2 ** 20;
const KEPT_FILE_BYTES = 64 * 1024;

export class Trail {
  /** Gone once the audit has ended, since a worker born in it may keep the trail for much longer. */
  private observations: Value[] | undefined = [];

  constructor(private readonly outer?: Trail) {}

  /** Whether this audit, or one around it, is still going on. */
  get isOpen(): boolean {
    return this.observations !== undefined || (this.outer?.isOpen ?? false);
  }

  add(observation: Value): void {
    for (let trail: Trail | undefined = this; trail; trail = trail.outer)
      trail.observations?.push(observation);
  }

  close(): List {
    const observations = List.of(this.observations ?? []);
    this.observations = undefined;
    return observations;
  }
}

export function auditReport(outcome: Variant, trail: List): Dict {
  return Dict.record({ outcome, trail });
}

export function* audit(body: Block): Steps {
  const trail = new Trail(context().trail);
  try {
    const outcome = yield* withContext({ trail }, () => runSteps(outcomeOf(body)));
    return auditReport(outcome as Variant, trail.close());
  } finally {
    trail.close();
  }
}

function* outcomeOf(body: Block): Steps {
  const result = yield* caught(body);
  return result instanceof Failure
    ? new Variant('err', errorValue(result.record()))
    : new Variant('ok', result);
}

const nowInMicroseconds = () => Math.round((performance.timeOrigin + performance.now()) * 1000);

type Settle = (kind: string, fields: Readonly<Record<string, Value>>) => void;

/** Starts an observation here and now, if a trail is open. Call the result when the fact has settled. */
export function observe(): Settle | undefined {
  const { trail, shell } = context();
  if (!trail?.isOpen) return undefined;
  const site = Dict.record(siteRecord(machine.site));
  const principal = optional(shell.environment.get('USER'));
  const start = nowInMicroseconds();
  return (kind, fields) => {
    const what = new Variant(kind, Dict.record(fields));
    trail.add(Dict.record({ site, start, end: nowInMicroseconds(), principal, what }));
  };
}

class TeeSink extends ForwardingSink {
  readonly copy = new MemorySink(KEPT_OUTPUT_BYTES);

  accept(bytes: Buffer): void {
    this.copy.accept(bytes);
    this.forward(bytes);
  }
}

/** Records a command, given how it halted, if it did. */
type SettleCommand = (halt: unknown) => void;

/**
 * The redirects written on a command are part of it: it starts before they open, settles after they
 * close, and has failed if its file could not be committed.
 */
class RedirectedCommand extends Trail {
  settleCommand: SettleCommand | undefined;

  /** A handler runs under other `handlers`, which tells what it runs from the command that it stands in for. */
  constructor(
    outer: Trail,
    readonly handlers: Context['handlers'],
    readonly settle: Settle,
  ) {
    super(outer);
    this.close();
  }
}

/** Runs one command together with its redirects. */
export function recordingRedirected(run: Steps): Steps {
  const { trail, handlers } = context();
  const settle = observe();
  if (trail === undefined || settle === undefined) return run;
  const redirected = new RedirectedCommand(trail, handlers, settle);
  return settlingAs(
    withContext({ trail: redirected }, () => runSteps(run)),
    (halt) => redirected.settleCommand?.(halt),
  );
}

/** Runs a command with its output copied into the trail on its way. */
export function recordingCommand(
  invocation: Invocation,
  origin: Origin,
  run: () => Steps<null>,
): Steps<null> {
  return context().trail ? recording(invocation, origin, run) : run();
}

type Origin = 'external' | 'detached';

function* recording(invocation: Invocation, origin: Origin, run: () => Steps<null>): Steps<null> {
  const outer = context();
  const { trail, handlers } = outer;
  const redirected = trail instanceof RedirectedCommand && trail.handlers === handlers ? trail : undefined;
  const settle = redirected?.settle ?? observe();
  if (settle === undefined) return yield* run();
  const stdout = new TeeSink(outer.stdout);
  const stderr = new TeeSink(outer.stderr);
  const settleCommand: SettleCommand = (halt) =>
    settle('command', {
      argv: List.of([invocation.name, ...invocation.args]),
      status: halt === undefined ? 0 : statusOf(halt),
      origin: new Variant(origin),
      stdout: stdout.copy.kept(),
      'stdout-total': stdout.copy.total,
      stderr: stderr.copy.kept(),
      'stderr-total': stderr.copy.total,
      error: optional(halt instanceof Failure ? halt.message : undefined),
    });
  const teed = withContext({ stdout, stderr }, () => runSteps(run()));
  if (redirected) redirected.settleCommand = settleCommand;
  yield* redirected ? teed : settlingAs(teed, settleCommand);
  return null;
}

function* settlingAs(run: Steps, settle: SettleCommand): Steps {
  let halt: unknown;
  try {
    return yield* run;
  } catch (thrown) {
    halt = thrown;
    throw halt;
  } finally {
    settle(halt);
  }
}

export function recordRead(written: string): void {
  observe()?.('read', { path: anchorPath(written, context().shell) });
}

/** Call before opening the file, and call the result once it is closed. */
export function recordingWrite(
  path: string,
  mode: WriteMode,
): (outcome: 'committed' | 'aborted' | 'failed') => void {
  const settle = observe();
  if (settle === undefined) return () => {};
  const before = fileImage(path);
  return (outcome) => {
    const landed = outcome === 'committed';
    settle('write', {
      path,
      mode: new Variant(mode === 'replace' ? 'write' : mode),
      outcome: new Variant(outcome),
      'old-bytes': optional(landed ? before : undefined),
      'new-bytes': optional(landed ? fileImage(path) : undefined),
    });
  };
}

/** A small regular file's whole contents. One that does not exist yet is empty. */
function fileImage(path: string): Buffer | undefined {
  try {
    return unrecorded(() => disk.readRegularFile(path, KEPT_FILE_BYTES));
  } catch (error) {
    if (isSystemError(error, 'ENOENT')) return Buffer.alloc(0);
    if (isSystemError(error) || error instanceof Denial) return undefined;
    throw error;
  }
}
