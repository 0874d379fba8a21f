// A session whose turns come from a model: captured, denied the terminal, with empty stdin, under a profile.
// It outlives its engine: after a loss, the next call starts another.

import { dirname } from 'node:path';
import type { Capabilities, Confinement, SessionOptions } from '../client/options.ts';
import { KEPT_BYTES } from '../client/output.ts';
import type { RanReport, Report } from '../client/report.ts';
import type { Session } from '../client/session.ts';
import { SessionError } from '../engine-client.ts';
import { withoutCredentials } from './credentials.ts';
import { excerpt, excerptText } from './excerpt.ts';
import { decodeSurface, type Surfaced } from './surface.ts';
import type { RunningWorker, Stop, ToolResult } from './tool-result.ts';

export const DEFAULT_PROFILE = 'reasonable';
export const WORKER_LIMIT_MS = 3_600_000;
const DEFAULT_CAP_BYTES = 16_000;
/** For the host's own short turns. */
const ERRAND = { timeoutMs: 10_000 };

/** Hooks leave no binding and no `$STATUS`, and are defined before a model can shadow the names that they use. */
const HOOKS = {
  'agent:keep': '{ |bytes| let path = temp-file; to-bytes $bytes > $path; return $path }',
  'agent:discard': '{ |directory path| within [dir: $directory] { ^rm -f -- "$path" } }',
  'agent:workers': '{ workers }',
};

export type OpenSession = (options: SessionOptions) => Promise<Session>;

export interface ToolSessionOptions extends SessionOptions {
  /** Variables that look like credentials and should reach commands all the same. */
  readonly passEnv?: readonly string[] | undefined;
  /** For each of stdout, stderr, the value and the diagnostics. */
  readonly capBytes?: number | undefined;
  /** Lets workers run past the usual limit. */
  readonly unlimitedWorkers?: boolean | undefined;
  /** Called with every engine that is started, before its first call: the place to listen for its events. */
  readonly onEngine?: ((session: Session) => void) | undefined;
}

export interface ToolCall {
  readonly source: string;
  readonly language: 'ral' | 'bash';
  /** With none, the turn runs until it ends or is cancelled. */
  readonly timeoutMs?: number | undefined;
  readonly mergeOutput?: boolean | undefined;
}

export interface ToolWatcher {
  readonly signal?: AbortSignal | undefined;
  /** Chunks of both streams, as they come. None ends in the middle of a character. */
  readonly onOutput?: ((chunk: Buffer) => void) | undefined;
  readonly onSurface?: ((value: Surfaced) => void) | undefined;
}

type Loss = Extract<ToolResult, { kind: 'lost' }>;

interface Engine {
  readonly session: Session;
  readonly confinement: Confinement;
}

export class ToolSession {
  private starting: Promise<Engine> | undefined;
  private isClosed = false;
  private readonly running = new Set<AbortController>();
  /** Files that hold whole outputs. They outlast an engine that dies. */
  private readonly kept: string[] = [];

  private constructor(
    private readonly openSession: OpenSession,
    private readonly options: ToolSessionOptions,
  ) {}

  /** Rejects, naming the cause and the fix, if the profile cannot be enforced. */
  static async open(openSession: OpenSession, options: ToolSessionOptions = {}): Promise<ToolSession> {
    const tools = new ToolSession(openSession, options);
    await tools.engine();
    return tools;
  }

  /** The present engine, started if the last was lost. */
  engine(): Promise<Engine> {
    return this.current();
  }

  /** Resolves however the turn ends, the death of the engine included. */
  async run(call: ToolCall, watcher: ToolWatcher = {}): Promise<ToolResult> {
    const { signal, onOutput, onSurface } = watcher;
    const control = new AbortController();
    const abort = () => control.abort();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    this.running.add(control);
    const starting = this.current();
    try {
      const engine = await starting;
      const report = await engine.session[call.language === 'bash' ? 'bash' : 'run'](
        call.source.toWellFormed(),
        {
          timeoutMs: call.timeoutMs,
          mergeOutput: call.mergeOutput,
          detachedLimitMs: this.options.unlimitedWorkers ? undefined : WORKER_LIMIT_MS,
          result: 'rendered',
          signal: control.signal,
          onStdout: onOutput,
          onStderr: onOutput,
          onSurface: (value) => {
            const surfaced = decodeSurface(value);
            if (surfaced) onSurface?.(surfaced);
          },
        },
      );
      return await this.resultOf(engine, call, report);
    } catch (error) {
      return this.lossOf(starting, error);
    } finally {
      signal?.removeEventListener('abort', abort);
      this.running.delete(control);
    }
  }

  /** Does other work than a tool turn on the present engine, and resolves with the loss if that has died. */
  async use<T>(work: (session: Session) => Promise<T>): Promise<T | Loss> {
    const starting = this.current();
    try {
      return await work((await starting).session);
    } catch (error) {
      return this.lossOf(starting, error);
    }
  }

  /** Text within the cap. If it had to be cut, the whole is put in a file, by a turn that waits for any other. */
  async capped(bytes: Buffer, total = bytes.length): Promise<string> {
    return this.cap(await this.current(), bytes, total);
  }

  /** Ends every turn, worker and descendant but those given to `detach`, and removes the kept output. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const control of this.running) control.abort();
    const engine = await this.starting?.catch(() => undefined);
    if (engine === undefined) return;
    const { session } = engine;
    await Promise.allSettled(
      this.kept.splice(0).map((path) => session.hooks.call('agent:discard', [dirname(path), path], ERRAND)),
    );
    await session.close();
  }

  /** Any other error is thrown on. */
  private lossOf(engine: Promise<Engine>, error: unknown): Loss {
    if (!(error instanceof SessionError && error.code === 'lost')) throw error;
    if (this.starting === engine) this.starting = undefined;
    return { kind: 'lost', reason: error.message };
  }

  private current(): Promise<Engine> {
    if (this.isClosed) return Promise.reject(new SessionError('closed', 'the session is closed'));
    this.starting ??= this.start().catch((error: unknown) => {
      this.starting = undefined;
      throw error;
    });
    return this.starting;
  }

  private async start(): Promise<Engine> {
    const {
      passEnv,
      capBytes: _cap,
      unlimitedWorkers: _unlimited,
      onEngine,
      env = this.options.via === undefined ? process.env : undefined,
      ...rest
    } = this.options;
    const capabilities: Capabilities = rest.capabilities ?? DEFAULT_PROFILE;
    const session = await this.openSession({
      ...rest,
      capabilities,
      env: env && withoutCredentials(env, passEnv),
    });
    try {
      if (env === undefined) await unsetCredentials(session, passEnv);
      const [confinement, ...definitions] = await Promise.all([
        session.confinement(),
        ...Object.entries(HOOKS).map(([name, source]) => session.hooks.define(name, source)),
      ]);
      if (confinement.problem !== null) throw new Error(confinement.problem);
      const refused = definitions.find(({ status }) => status !== 0);
      if (refused) throw new Error(diagnosticsOf(refused).toString());
      onEngine?.(session);
      return { session, confinement };
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  private async resultOf(engine: Engine, call: ToolCall, report: Report): Promise<ToolResult> {
    const { status } = report;
    // All that bash's failure has to tell is its status.
    const isPlainStatus = call.language === 'bash' && report.error?.message.endsWith(`status ${status}`);
    const diagnostics = isPlainStatus ? '' : await this.cap(engine, diagnosticsOf(report));
    if (report.kind === 'static') return { kind: 'static', status, diagnostics };
    const value = typeof report.value === 'string' && report.value !== '()' ? report.value : '';
    return {
      kind: 'ran',
      status,
      stdout: await this.cap(engine, report.stdout, report.stdoutTotal),
      stderr: await this.cap(engine, report.stderr, report.stderrTotal),
      value: await this.cap(engine, Buffer.from(value)),
      diagnostics,
      stop: await stopOf(engine.session, call, report),
    };
  }

  private async cap({ session }: Engine, bytes: Buffer, total = bytes.length): Promise<string> {
    const cut = excerpt(bytes, this.options.capBytes ?? DEFAULT_CAP_BYTES, total);
    if (cut.omitted === 0) return cut.head;
    const { value: path, error } = await session.hooks.call('agent:keep', [bytes], ERRAND);
    if (typeof path !== 'string')
      return excerptText(cut, `they could not be kept: ${error?.message ?? 'timed out'}`);
    this.kept.push(path);
    const part = total > bytes.length ? `the first and last ${KEPT_BYTES / 2 ** 21} MiB are` : 'the whole is';
    return excerptText(cut, `${part} in ${path}`);
  }
}

/** For an engine that took its environment from a bridge. */
async function unsetCredentials(session: Session, passEnv: readonly string[] | undefined): Promise<void> {
  const run = async (source: string, bindings = {}) => {
    const report = await session.run(source, { bindings, ...ERRAND });
    if (report.status !== 0)
      throw new Error(`the far side's credentials could not be hidden:\n${diagnosticsOf(report)}`);
    return report.value;
  };
  const environment = Object.fromEntries((await run('entries !{env}')) as [string, string][]);
  const kept = withoutCredentials(environment, passEnv);
  const names = Object.keys(environment).filter((name) => !Object.hasOwn(kept, name));
  await run('for $names { |name| unset-env $name }', { names });
}

function diagnosticsOf({ diagnostics }: Report): Buffer {
  return Buffer.from(diagnostics.map(({ rendered }) => rendered).join(''));
}

async function stopOf(session: Session, call: ToolCall, report: RanReport): Promise<Stop | undefined> {
  if (report.outcome !== 'stopped') return undefined;
  if (!report.timedOut || call.timeoutMs === undefined) return { kind: 'cancelled' };
  return { kind: 'timed-out', afterMs: call.timeoutMs, running: await runningWorkers(session) };
}

type ListedWorker = { id: number; title: string; state: { tag: string }; elapsed: number };

async function runningWorkers(session: Session): Promise<RunningWorker[]> {
  const { value = [] } = await session.hooks.call('agent:workers', [], ERRAND);
  return (value as ListedWorker[])
    .filter(({ state }) => state.tag === 'running')
    .map(({ id, title, elapsed }) => ({ id, title, seconds: Math.round(elapsed) }));
}
