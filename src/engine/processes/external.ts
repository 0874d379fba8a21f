// Running one program to its end. That end is the process exiting, not its pipes closing.

import { closeSync } from 'node:fs';
import { createPipe, isHungUp, isTerminal, nullDevice } from '../../os/descriptors.ts';
import { isSystemError } from '../../os/libc.ts';
import { signalName, signals } from '../../os/processes.ts';
import type { ProcessChange } from '../../os/reaper.ts';
import { GIVE_UP_MS, TERMINATION_GRACE_MS } from '../../os/strays.ts';
import type { Cause } from '../../protocol/frames.ts';
import { type Context, context } from '../context.ts';
import { confinementHint } from '../grants/denial.ts';
import { restoreFixtures } from '../grants/fixtures.ts';
import { Failure, fail, Stop } from '../halt.ts';
import { settleForCommand } from '../io/output.ts';
import { Pump } from '../io/pump.ts';
import type { Sink } from '../io/sink.ts';
import { poll, waitOut } from '../machine/fiber.ts';
import { machine } from '../machine/registers.ts';
import type { Steps } from '../machine/steps.ts';
import { Waiters } from '../machine/waiters.ts';
import { indivisible, SharedGroup } from './foreground.ts';
import { type Child, terminalIsInherited } from './launcher.ts';
import { explainLaunchError, findProgram, programToLaunch } from './lookup.ts';

/** How long output may trail a process that has exited, when a descendant still holds its pipe. */
export const PIPE_GRACE_MS = 30;

/** A signal sent to the whole group can be seen to kill a command before the front-end has passed it on. */
const GROUP_SIGNAL_GRACE_MS = 100;
const GROUP_SIGNALS = new Set([signals.SIGTERM, signals.SIGHUP]);

const KEY_CAUSES = new Map<number, Cause>([
  [signals.SIGINT, 'interrupted'],
  [signals.SIGQUIT, 'aborted'],
]);

export interface Invocation {
  /** As the program wrote it: a bare name or a path. */
  readonly name: string;
  /** What a failure calls it, when it runs on behalf of a builtin. */
  readonly label?: string;
  readonly args: readonly string[];
  /** Given to the child as 3, 4 and so on. The caller closes them. */
  readonly extraDescriptors?: readonly number[];
}

/** Runs a program in the current context, and halts unless it succeeds. */
export function runExternal(invocation: Invocation): Steps<null> {
  return indivisible(runToEnd(invocation), false);
}

function* runToEnd(invocation: Invocation): Steps<null> {
  const current = context();
  poll();
  yield* settleForCommand(current.stdout);
  yield* settleForCommand(current.stderr);
  const run = new Run(invocation, current);
  try {
    yield* run.finish();
    return null;
  } finally {
    run.release();
  }
}

export function checkArguments({ name, args }: Invocation): void {
  if (name.includes('\0') || args.some((arg) => arg.includes('\0'))) {
    fail(`${name}: an argument cannot contain a NUL character`, 'send such data through standard input');
  }
}

class Run {
  private readonly child: Child;
  private readonly pumps: Pump[] = [];
  private readonly pumped: Sink[] = [];
  private readonly changes = new Waiters();
  private last: ProcessChange | undefined;

  constructor(
    private readonly invocation: Invocation,
    private readonly context: Context,
  ) {
    const { name, args, extraDescriptors = [] } = invocation;
    const { shell, stdin, stdout, stderr, launcher, foreground, scope } = context;
    checkArguments(invocation);
    const path = programToLaunch(name, shell);
    const pipeEnds: number[] = [];
    // Any descriptor of a terminal can read its keys and change its modes.
    const mayHave = (fd: number) =>
      !context.authority.confines || foreground !== undefined || !isTerminal(fd);
    const descriptorFor = (sink: Sink): number => {
      if (sink.descriptor !== undefined && mayHave(sink.descriptor)) return sink.descriptor;
      const { read, write } = createPipe();
      pipeEnds.push(write);
      this.pumped.push(sink);
      this.pumps.push(new Pump(read, sink, this.changes.wake));
      return write;
    };
    try {
      const out = descriptorFor(stdout);
      const descriptors = [
        mayHave(stdin.descriptor) ? stdin.descriptor : nullDevice(),
        out,
        stderr === stdout ? out : descriptorFor(stderr),
        ...extraDescriptors,
      ];
      const sharesGroup = foreground && (foreground.terminal !== undefined || !terminalIsInherited());
      const role = sharesGroup ? 'foreground' : 'background';
      const request = {
        path,
        argv: [name, ...args],
        cwd: shell.cwd,
        environment: shell.environment,
        descriptors,
        role,
      } as const;
      const onChange = (change: ProcessChange) => {
        if (change.kind !== 'stopped') scope.pause?.children.delete(this.child);
        else if (scope.pause?.held) return;
        this.last = change;
        this.changes.wake();
      };
      this.child = foreground?.launch(launcher, request, onChange) ?? launcher.launch(request, onChange);
      if (this.child.group === undefined) scope.pause?.children.add(this.child);
    } catch (error) {
      for (const pump of this.pumps) pump.close();
      if (!isSystemError(error)) throw error;
      // This throws if the fault is with the program's file.
      findProgram(name, shell);
      throw explainLaunchError(name, shell, error);
    } finally {
      for (const fd of pipeEnds) closeSync(fd);
    }
  }

  *finish(): Steps<void> {
    const { scope } = this.context;
    const brokenSink = () => this.pumped.find((sink) => sink.broken);
    yield* waitOut(
      () => this.last !== undefined || scope.cause !== undefined || brokenSink() !== undefined,
      this.changes.add,
    );
    const stop = this.last?.kind === 'stopped' ? this.last : undefined;
    const tornDown = !this.hasEnded();
    if (tornDown) yield* this.tearDown(scope.cause ?? (stop ? 'cancelled' : 'reader-gone'));
    else if (this.mayHaveDiedWithGroup())
      yield* waitOut(() => scope.cause !== undefined, this.changes.add, GROUP_SIGNAL_GRACE_MS);
    for (const pump of this.pumps) pump.takeWritten();
    if (!tornDown)
      yield* waitOut(() => this.pumps.every((pump) => pump.ended), this.changes.add, PIPE_GRACE_MS);
    for (const pump of this.pumps) pump.takeWritten();

    for (const note of restoreFixtures(this.context.authority))
      this.context.stderr.accept(Buffer.from(`ral: ${note}\n`));

    // A producer that ended on its own account keeps its status, though its reader has gone.
    if (scope.cause !== 'reader-gone' || this.last?.kind !== 'exited') poll();
    const broken = brokenSink()?.broken;
    if (broken) throw broken();
    const last = stop ?? this.last;
    if (last?.kind === 'exited' && last.code === 0) return;
    const halt = this.haltFor(last as ProcessChange);
    if (halt instanceof Failure) halt.hints.push(...confinementHint(this.context.authority));
    throw halt;
  }

  release(): void {
    if (!this.hasEnded()) this.child.abandon();
    for (const pump of this.pumps) if (!pump.ended) this.context.session.strayLog.adopt(pump);
  }

  private hasEnded(): boolean {
    return this.last !== undefined && this.last.kind !== 'stopped';
  }

  private mayHaveDiedWithGroup(): boolean {
    const { last, context } = this;
    return (
      last?.kind === 'killed' && GROUP_SIGNALS.has(last.signal) && context.foreground instanceof SharedGroup
    );
  }

  /** Asks the process and all under it to end, and kills what has not when the grace is over. */
  private *tearDown(cause: Cause): Steps<void> {
    const { child } = this;
    const abrupt = cause === 'reader-gone' || cause === 'aborted';
    const first = abrupt ? signals.SIGKILL : cause === 'interrupted' ? signals.SIGINT : signals.SIGTERM;
    if (child.signalAll(first) === 'forbidden') {
      const note = `ral: ${this.invocation.name} (pid ${child.pid}) belongs to another user and is still running\n`;
      this.context.stderr.accept(Buffer.from(note));
      return;
    }
    if (!abrupt) {
      if (this.last?.kind === 'stopped') child.signalAll(signals.SIGCONT);
      const graceEnd = performance.now() + TERMINATION_GRACE_MS;
      yield* waitOut(() => this.hasEnded(), this.changes.add, TERMINATION_GRACE_MS);
      if (this.hasEnded() && !child.anyRunning()) return;
      // A shell's background jobs ignore an interrupt.
      if (first === signals.SIGINT) child.signalAll(signals.SIGTERM);
      yield* this.waitForFamily(graceEnd - performance.now());
      child.signalAll(signals.SIGKILL);
    }
    yield* this.waitForFamily(GIVE_UP_MS);
  }

  /** Only a parent hears of an exit, so descendants are looked for. */
  private waitForFamily(limitMs: number): Steps<void> {
    const subscribe = (wake: () => void) => {
      const timer = setTimeout(wake, 2);
      const unsubscribe = this.changes.add(wake);
      return () => {
        clearTimeout(timer);
        unsubscribe();
      };
    };
    return waitOut(() => this.hasEnded() && !this.child.anyRunning(), subscribe, Math.max(limitMs, 0));
  }

  private haltFor(change: ProcessChange): Failure | Stop {
    const name = this.invocation.label ?? this.invocation.name;
    const { foreground, stdout } = this.context;
    if (change.kind === 'exited')
      return new Failure(
        `${name}: exited with status ${change.code}`,
        globHint(this.invocation),
        change.code,
      );
    const status = 128 + change.signal;
    if (change.kind === 'stopped') {
      return new Failure(
        `${name}: stopped by ${signalName(change.signal)}, with no terminal from which to resume it`,
        undefined,
        status,
      );
    }
    if (change.signal === signals.SIGPIPE && stdout.descriptor !== undefined && isHungUp(stdout.descriptor))
      return new Stop('reader-gone');
    const key = KEY_CAUSES.get(change.signal);
    if (key !== undefined && foreground?.terminal !== undefined) {
      foreground.turn.cancel(key);
      if (this.context.scope.cause !== undefined) return new Stop(key);
    }
    return new Failure(
      `${name}: killed by ${signalName(change.signal)}`,
      SIGNAL_HINTS.get(change.signal),
      status,
    );
  }
}

const SIGNAL_HINTS = new Map([
  [signals.SIGKILL, 'the kernel sends this when memory runs out; another process may have sent it too'],
  [signals.SIGSEGV, 'the program crashed on a bad memory access'],
]);

function globHint({ args }: Invocation): string | undefined {
  const { source, span } = machine.site;
  const words = source.text.slice(span.start, span.end).split(/\s+/);
  const pattern = args.find((arg) => arg.includes('*') && words.includes(arg));
  return (
    pattern &&
    `\`${pattern}\` was passed as it is written; to pass the files that match, write \`...!{glob '${pattern}'}\``
  );
}
