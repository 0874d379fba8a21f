// The client library's session.

import { EventEmitter } from 'node:events';
import { resolve } from 'node:path';
import { environmentEntries, logicalDirectory } from '../../os/startup.ts';
import { endStrays, killStrays } from '../../os/strays.ts';
import type { NamedSession } from '../../protocol/bridge-frames.ts';
import type { Transport } from '../../protocol/connection.ts';
import type * as wire from '../../protocol/frames.ts';
import type { WireEntries } from '../../protocol/values.ts';
import { EngineClient, type TurnListener, type TurnRequest } from '../engine-client.ts';
import type { BridgeLink } from '../remote/link.ts';
import type { OpenBridge } from './bridged.ts';
import * as options from './options.ts';
import { Capture, NO_BYTES } from './output.ts';
import type { Ending, Report } from './report.ts';
import type { VirtualTerminal } from './terminal.ts';
import { fromWire, type Input, toWire, type Value } from './values.ts';
import { HostWorker, type Worker } from './worker.ts';

const SOURCE_NAME = '<turn>';
const ON_TERMINAL = { io: 'inherit', terminal: 'leased' } as const;

export interface SessionEvents {
  /** A worker has ended, and no turn has claimed its result. */
  'worker-ended': [worker: Ending & { readonly id: number; readonly title: string }];
  /** What a worker surfaced, once it has ended. `dropped` counts what came after the batch was full. */
  'worker-surface': [
    batch: {
      readonly id: number;
      readonly title: string;
      readonly values: Value[];
      readonly dropped: number;
    },
  ];
  /** Labelled lines from `watch`. */
  'watch-output': [lines: Buffer];
}

export interface Hooks {
  /** Evaluates `source`, which must end in a block, and stores that block under `name`. */
  define(name: string, source: string, options?: options.HookOptions): Promise<Report>;
  call(
    name: string,
    args?: readonly Input[],
    options?: Omit<options.RunOptions, 'bindings'>,
  ): Promise<Report>;
  /** Resolves with whether there was such a hook. */
  remove(name: string): Promise<boolean>;
}

export interface ResumedTurn {
  /** The start of its source. */
  readonly title: string;
  /** Its output is what no front-end had seen. */
  readonly report: Promise<Report>;
  interrupt(): void;
}

/** What earlier front-ends left in a named session. */
export interface Resumed {
  /** Those that are still running, or whose reports nobody has had. */
  readonly turns: readonly ResumedTurn[];
  readonly workers: readonly (Worker & { readonly title: string })[];
  /** Bytes of output, the oldest, that were not kept. */
  readonly dropped: number;
}

type Route = Transport | { readonly openBridge: OpenBridge };

/** Takes the live events of one dispatch. */
type Audience = (event: wire.EventOf<'output' | 'surface'>) => void;

const asBuffer = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export class Session extends EventEmitter<SessionEvents> {
  /** The engine's process id. */
  pid = 0;
  /** Set if this is a named session that was running already. */
  resumed: Resumed | undefined;
  private readonly client: EngineClient;
  private readonly link: BridgeLink | undefined;
  private readonly terminal: VirtualTerminal | undefined;
  /** Dispatches whose output is what the session's own stdio or terminal shows while they run. */
  private readonly inheriting = new Set<number>();
  /** The job that `resume` brings back. */
  private parkedJob: number | undefined;
  private readonly audiences = new Map<number, Audience>();
  private readonly workers = new Map<number, { worker: HostWorker; dispatch: number }>();

  readonly hooks: Hooks = {
    define: async (name, source, { kind = 'function', ...rest } = {}) => {
      options.checkHookOptions({ kind, ...rest });
      const text = options.checkText('the source', source);
      return this.turn(
        { kind: 'define-hook', hook: hookName(name), hookKind: kind, name: `<hook ${name}>`, text },
        rest,
      );
    },
    call: async (name, args = [], given = {}) => {
      if (!Array.isArray(args)) throw new TypeError("a hook's arguments must be an array");
      return this.turn(
        { kind: 'hook', hook: hookName(name), args: args.map((arg, index) => toWire(arg, `args.${index}`)) },
        given,
      );
    },
    remove: async (name) =>
      (await this.turn({ kind: 'remove-hook', hook: hookName(name) }, {})).value === true,
  };

  private constructor(route: Route, given: options.SessionOptions) {
    super();
    const { builtins = [], cwd, env, recursionLimit, capabilities, transport: kind } = given;
    const mark = [process.pid, Date.now(), Math.random() * 2 ** 52]
      .map((part) => Math.floor(part).toString(36))
      .join('x');
    const environment = env
      ? Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`))
      : environmentEntries();
    const here = { cwd: cwd === undefined ? logicalDirectory() : resolve(cwd), environment };
    let transport: Transport;
    if (typeof route === 'function') transport = route;
    else {
      const { link, terminal } = route.openBridge(given, here, {
        output: (stream, bytes) => this.routeInherited(stream, bytes),
        named: (session) => this.rejoin(session),
      });
      this.link = link;
      this.terminal = terminal;
      transport = link.transport;
    }
    this.client = new EngineClient({
      transport,
      attach: {
        builtins: ['watch', 'detach', ...(this.terminal ? ['jobs'] : []), ...builtins],
        ...here,
        strays: { kind: 'end', mark },
        endpoint: { kind: 'none' },
        recursionLimit,
        capabilities: capabilities === undefined ? undefined : options.wireCapabilities(capabilities),
      },
      onEvent: (event) => this.route(event),
      // A bridge sees to its own, and those of a named session must be left running.
      ...(this.link ? {} : { afterLoss: () => endStrays(mark) }),
    });
    // An engine in this process dies with it, and cannot clean up afterwards as a child does.
    const onExit = () => killStrays(mark);
    if (kind === 'identity') exitHandlers.add(onExit);
    void this.client.ended.then(({ error }) => {
      exitHandlers.delete(onExit);
      for (const { worker } of this.workers.values()) worker.end(error);
    });
  }

  /** @internal */
  static async open(route: Route, given: options.SessionOptions): Promise<Session> {
    const session = new Session(route, given);
    session.pid = await session.client.attached;
    return session;
  }

  /** Runs ral source as one turn. It resolves with a report however the turn ends. */
  run(source: string, given: options.RunOptions = {}): Promise<Report> {
    return this.turn({ kind: 'source', name: SOURCE_NAME, text: source }, given, true);
  }

  /** Runs bash source as one turn. Its directory, variables, functions and aliases carry to the next. */
  bash(source: string, given: Omit<options.RunOptions, 'bindings'> = {}): Promise<Report> {
    return this.turn({ kind: 'bash', name: '<bash>', text: source }, given, true);
  }

  /** Starts source as a worker, which runs on while other turns do. It rejects if the source does not compile. */
  start(source: string, given: options.StartOptions = {}): Promise<Worker> {
    return new Promise((resolveWorker, reject) => {
      options.checkStartOptions(given);
      const text = options.checkText('the source', source);
      const name =
        given.title ??
        (text
          .trim()
          .split(/[\r\n]/, 1)[0]
          ?.slice(0, 60)
          .toWellFormed() ||
          SOURCE_NAME);
      const program = { kind: given.language === 'bash' ? 'bash' : 'source', name, text } as const;
      const worker = new HostWorker((id) => this.client.cancelWorker(id));
      const { bindings, stdin, capabilities, timeoutMs: detachedLimitMs } = given;
      const request = requestFor(program, {
        bindings,
        stdin,
        capabilities,
        detachedLimitMs,
        mergeOutput: true,
      });
      const listener = this.workerListener(
        worker,
        () => dispatch,
        () => resolveWorker(worker),
        reject,
      );
      const dispatch: number = this.client.dispatch({ ...request, mode: 'worker' }, listener);
      this.hearWorker(worker, dispatch);
    });
  }

  /**
   * Pauses the running turn and its processes until `resume`. Its deadline and its signal still end it. On a
   * terminal it does as Ctrl-Z does: the foreground job is parked, and the turn reports `stopped`.
   */
  suspend(): void {
    this.client.steer('suspend');
  }

  /** A parked job goes on in a new turn, whose report this then gives. */
  resume(given: options.RunOptions = {}): Promise<Report> | undefined {
    const job = this.parkedJob;
    if (job !== undefined && this.client.runningId === undefined) {
      this.parkedJob = undefined;
      const report = this.run(`fg ${job}`, given);
      // As with any other `resume`, the caller need not wait.
      report.catch(() => {});
      return report;
    }
    this.client.steer('resume');
    return undefined;
  }

  /** Types on the session's terminal. */
  write(input: string | Uint8Array): void {
    this.ownTerminal().write(input instanceof Uint8Array ? input : options.checkText('the input', input));
  }

  /** Presses keys by name: `enter`, `up`, `ctrl-c`, `alt-x`, `f1`, `q`. */
  press(...keys: string[]): void {
    this.ownTerminal().press(keys.map((key) => options.checkText('a key', key)));
  }

  /** What the terminal shows, as text, without blanks at the ends of rows or of the screen. */
  async screen(given: options.ScreenOptions = {}): Promise<string> {
    options.checkScreenOptions(given);
    return this.ownTerminal().screen(given);
  }

  /** Resolves with true once the terminal is quiet, or with false after `timeoutMs`, which defaults to 10 seconds. */
  async waitForQuiet(given: options.QuietOptions = {}): Promise<boolean> {
    options.checkQuietOptions(given);
    return this.ownTerminal().waitForQuiet(given);
  }

  /** Resolves with the screen once the pattern is on it. Rejects, quoting the screen, if the wait is given up. */
  async waitForScreen(pattern: string | RegExp, given: options.ScreenWaitOptions = {}): Promise<string> {
    options.checkScreenWaitOptions(given);
    return this.ownTerminal().waitForScreen(pattern, given);
  }

  /** Gives the session's terminal a new size. Without a terminal it changes nothing. */
  resize(columns: number, rows: number): void {
    if (![columns, rows].every((size) => Number.isInteger(size) && size > 0 && size < 2 ** 16))
      throw new TypeError('columns and rows must be whole numbers from 1 to 65535');
    if (this.terminal) options.checkTerminalSize({ columns, rows });
    this.terminal?.resize(columns, rows);
    this.client.resize(columns, rows);
  }

  /** The newest output, since the last call, of processes that outlived their commands. */
  async strayOutput(): Promise<Buffer> {
    const { value } = await this.hooks.call('ral:stray-output');
    return Buffer.isBuffer(value) ? value : NO_BYTES;
  }

  /** What is in force, and whether this machine can enforce it. It starts the sandbox that later turns will use. */
  async confinement(capabilities?: options.Capabilities): Promise<options.Confinement> {
    const { value, diagnostics } = await this.hooks.call('ral:confinement', [], { capabilities });
    if (value === undefined) throw new Error(diagnostics.map(({ message }) => message).join('\n'));
    return value as unknown as options.Confinement;
  }

  /**
   * Ends every turn, worker and descendant but those given to `detach`, and names any that it may not signal. A named
   * session is left running, unless `end` is set.
   */
  async close(given: options.CloseOptions = {}): Promise<{ survivors: wire.Survivor[] }> {
    options.checkCloseOptions(given);
    if (this.link && given.end) this.link.endsSession = true;
    return { survivors: await this.client.close() };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  private ownTerminal(): VirtualTerminal {
    if (this.terminal) return this.terminal;
    throw new TypeError('this session has no terminal; open it with `terminal: { columns, rows }`');
  }

  private turn(program: wire.Program, given: options.RunOptions, prefersTerminal = false): Promise<Report> {
    return this.follow(given, (listener) => {
      if ('text' in program) options.checkText('the source', program.text);
      const request = requestFor(program, given);
      const isOnTerminal = given.terminal
        ? this.ownTerminal()
        : prefersTerminal && given.terminal !== false && this.terminal;
      if (isOnTerminal)
        Object.assign(request, ON_TERMINAL, given.stdin === undefined && { stdin: 'inherit' });
      const id = this.client.dispatch(request, listener, given.signal?.aborted ? 'interrupted' : undefined);
      if (isOnTerminal) this.inheriting.add(id);
      return id;
    });
  }

  /** Gathers a turn's output until its report. `start` gives the id of its dispatch. */
  private follow(given: options.RunOptions, start: (listener: TurnListener) => number): Promise<Report> {
    return new Promise((resolveReport, reject) => {
      options.checkRunOptions(given);
      const { signal, onSurface } = given;
      const captures = { stdout: new Capture(given.onStdout), stderr: new Capture(given.onStderr) };
      const interrupt = () => this.client.cancel(id, 'interrupted');
      /** A callback that throws ends its own call, and leaves the session well. */
      const guarded = (deliver: () => void) => {
        try {
          deliver();
        } catch (error) {
          this.audiences.delete(id);
          interrupt();
          reject(error);
        }
      };
      const settle = (deliver: () => void) => {
        this.audiences.delete(id);
        signal?.removeEventListener('abort', interrupt);
        guarded(deliver);
      };
      const id = start({
        report: (report) => {
          if (this.inheriting.delete(id) && report.kind === 'ran') {
            report.stdoutTotal = captures.stdout.total;
            report.stderrTotal = captures.stderr.total;
            this.parkedJob = report.job ?? this.parkedJob;
          }
          settle(() =>
            resolveReport(publicReport(report, captures.stdout.finish(), captures.stderr.finish())),
          );
        },
        lost: (error) => settle(() => reject(error)),
      });
      this.audiences.set(id, (event) =>
        guarded(() =>
          event.kind === 'output'
            ? captures[event.stream].add(asBuffer(event.bytes))
            : onSurface?.(fromWire(event.value)),
        ),
      );
      signal?.addEventListener('abort', interrupt);
    });
  }

  /** For the dispatch that starts a worker. */
  private workerListener(
    worker: HostWorker,
    dispatch: () => number,
    started: () => void,
    failed: (error: Error) => void,
  ): TurnListener {
    return {
      lost: failed,
      report: (report) => {
        if (report.kind === 'ran' && typeof report.value === 'number') {
          this.keepWorker(worker, report.value, dispatch());
          return started();
        }
        this.audiences.delete(dispatch());
        const { diagnostics } = report;
        const message = `the worker did not start:\n${diagnostics.map((each) => each.rendered).join('')}`;
        failed(Object.assign(new Error(message), { diagnostics }));
      },
    };
  }

  private keepWorker(worker: HostWorker, id: number, dispatch: number): void {
    worker.id = id;
    this.workers.set(id, { worker, dispatch });
  }

  private hearWorker(worker: HostWorker, dispatch: number): void {
    this.audiences.set(dispatch, (event) => event.kind === 'output' && worker.receive(asBuffer(event.bytes)));
  }

  private rejoin({ resumed, nextId, turns: earlier, dropped }: NamedSession): void {
    this.client.continueFrom(nextId);
    if (!resumed) return;
    const turns: ResumedTurn[] = [];
    const workers: Resumed['workers'][number][] = [];
    for (const { id, title, role, leased, worker: workerId } of earlier) {
      if (role === 'worker') {
        const worker = Object.assign(new HostWorker((id) => this.client.cancelWorker(id)), { title });
        const listener = this.workerListener(
          worker,
          () => id,
          () => {},
          (error) => worker.end(error),
        );
        if (workerId === undefined) this.client.adopt(id, listener);
        else this.keepWorker(worker, workerId, id);
        this.hearWorker(worker, id);
        workers.push(worker);
        continue;
      }
      const report = this.follow({}, (listener) => this.client.adopt(id, listener));
      // The host need not wait for a turn that it did not start.
      report.catch(() => {});
      if (leased) this.inheriting.add(id);
      turns.push({ title, report, interrupt: () => this.client.cancel(id, 'interrupted') });
    }
    this.resumed = { turns, workers, dropped };
  }

  private routeInherited(stream: wire.Stream, bytes: Uint8Array): void {
    const id = this.client.runningId;
    if (id !== undefined && this.inheriting.has(id))
      this.audiences.get(id)?.({ type: 'event', kind: 'output', sequence: 0, id, stream, bytes });
  }

  private route(event: wire.Event): void {
    switch (event.kind) {
      case 'terminal-modes':
        if (event.change === 'repaired') this.terminal?.repair();
        break;
      case 'output':
      case 'surface':
        this.audiences.get(event.id)?.(event);
        break;
      case 'watch-output':
        this.announce(() => this.emit('watch-output', asBuffer(event.bytes)));
        break;
      case 'boundary-surface': {
        const { worker: id, title, values, dropped } = event;
        this.announce(() =>
          this.emit('worker-surface', { id, title, values: values.map(fromWire), dropped }),
        );
        break;
      }
      case 'worker-ended': {
        const { type: _type, kind: _kind, sequence: _sequence, worker: id, title, ...ending } = event;
        const held = this.workers.get(id);
        this.workers.delete(id);
        if (held) this.audiences.delete(held.dispatch);
        held?.worker.end(ending);
        this.announce(() => this.emit('worker-ended', { id, title, ...ending }));
      }
    }
  }

  /** A listener that throws is the host's uncaught exception, not a fault in the connection. */
  private announce(emit: () => void): void {
    queueMicrotask(emit);
  }
}

const exitHandlers = new Set<() => void>();
process.on('exit', () => {
  for (const handler of exitHandlers) handler();
});

function hookName(name: string): string {
  if (options.checkText("a hook's name", name) === '') throw new TypeError("a hook's name must not be empty");
  return name;
}

function requestFor(program: wire.Program, given: options.RunOptions): TurnRequest {
  const { bindings, stdin, timeoutMs, detachedLimitMs } = given;
  const request: TurnRequest = {
    program,
    io: given.mergeOutput ? 'merge' : 'capture',
    stdin: stdin === undefined ? 'empty' : Buffer.from(stdin),
    terminal: 'denied',
    result: given.result ?? 'data',
  };
  if (bindings !== undefined)
    request.bindings = toWire(new Map(Object.entries(bindings)), 'bindings') as WireEntries;
  if (given.capabilities !== undefined) request.capabilities = options.wireCapabilities(given.capabilities);
  if (timeoutMs !== undefined) request.turnLimitMs = timeoutMs;
  if (detachedLimitMs !== undefined) request.detachedLimitMs = detachedLimitMs;
  return request;
}

function publicReport(report: wire.Report, stdout: Buffer, stderr: Buffer): Report {
  if (report.kind === 'static')
    return { ...report, stdout, stderr, stdoutTotal: 0, stderrTotal: 0, timedOut: false };
  const value = report.value === undefined ? undefined : fromWire(report.value);
  // The frame's own object is ours to keep, and a spread would be a tenth of the cost of a small turn.
  return Object.assign(report, { value, stdout, stderr });
}
