// Pipelines. Every stage is a fiber with its own copy of the shell state, and every edge is a real pipe.

import { closeSync } from 'node:fs';
import { createPipe, isReadable, readBorrowed, unreadBytes } from '../../os/descriptors.ts';
import { watchDescriptor } from '../../os/readiness.ts';
import { type CancelScope, causes } from '../cancel-scope.ts';
import { context } from '../context.ts';
import { Exit, Failure, LaunchFailure, orFail, Stop } from '../halt.ts';
import { DescriptorSink } from '../io/descriptor-sink.ts';
import { Input } from '../io/input.ts';
import { settlingAfter } from '../io/output.ts';
import { type Block, force } from '../machine/block.ts';
import { type Ending, Fiber, poll, waitOut } from '../machine/fiber.ts';
import { machine } from '../machine/registers.ts';
import { runSteps, type Steps } from '../machine/steps.ts';
import { Waiters } from '../machine/waiters.ts';
import type { Value } from '../values/value.ts';
import { PIPE_GRACE_MS } from './external.ts';
import { indivisible } from './foreground.ts';

/** `isCommand` tells the stages that are one command and nothing else. */
export function pipeline(stages: readonly Block[], isCommand: readonly boolean[]): Steps {
  return indivisible(runStages(stages, isCommand), isCommand.includes(false));
}

function* runStages(stages: readonly Block[], isCommand: readonly boolean[]): Steps<Value> {
  const outer = context();
  const edges = createEdges(stages.length - 1);
  const scopes = stages.map(() => outer.scope.child());
  const endings: Ending[] = [];
  const changes = new Waiters();
  let running = stages.length;
  let abandonedFor: unknown;

  const stageEnded = (index: number, ending: Ending) => {
    endings[index] = ending;
    running--;
    scopes[index]?.close();
    edges[index]?.writerEnded();
    const halt = ending.kind === 'halt' ? ending.halt : undefined;
    if (
      abandonedFor === undefined &&
      (halt instanceof Exit || (halt instanceof LaunchFailure && isCommand[index]))
    ) {
      abandonedFor = halt;
      for (const scope of scopes) scope.cancel('cancelled');
    }
    edges[index - 1]?.readerEnded(scopes[index - 1] as CancelScope);
    if (running === 0) changes.wake();
  };

  for (const [index, stage] of stages.entries()) {
    const stdin = edges[index - 1]?.input ?? outer.stdin;
    const pipe = edges[index]?.sink;
    const stdout = pipe ?? outer.stdout;
    const inner = { ...outer, shell: { ...outer.shell }, scope: scopes[index] as CancelScope, stdin, stdout };
    const body = () => runSteps(settlingAfter(pipe ? [pipe] : [], () => force(stage)));
    new Fiber(inner, machine.site, body, (ending) => stageEnded(index, ending));
  }
  // The stages hear of a cancel for themselves.
  yield* waitOut(() => running === 0, changes.add);
  for (const edge of edges) edge.close();

  const halts = endings.flatMap((ending, index) => {
    if (ending.kind === 'value') return [];
    const cause = ending.halt instanceof Stop ? ending.halt.cause : undefined;
    const forgiven =
      cause === 'reader-gone'
        ? index < edges.length
        : cause === 'cancelled' && outer.scope.cause === undefined;
    return forgiven ? [] : [ending.halt];
  });
  if (abandonedFor !== undefined) halts.unshift(abandonedFor);
  if (halts.length > 0)
    throw halts.reduce((worst, halt) => (severity(halt) > severity(worst) ? halt : worst));
  poll();
  const last = endings.at(-1);
  return last?.kind === 'value' ? last.value : null;
}

function severity(halt: unknown): number {
  if (halt instanceof Stop) return halt.cause === 'reader-gone' ? 0 : 2 + causes[halt.cause].rank;
  if (halt instanceof Failure) return 1;
  return halt instanceof Exit ? 2 : Number.POSITIVE_INFINITY;
}

function createEdges(count: number): Edge[] {
  const edges: Edge[] = [];
  try {
    while (edges.length < count) edges.push(orFail('cannot make a pipe', () => new Edge()));
    return edges;
  } catch (halt) {
    for (const edge of edges) edge.close();
    throw halt;
  }
}

/**
 * The engine holds the read end until the writer has ended, so the writer never meets a broken pipe.
 * Instead it is stopped at its first write after the reader has left.
 */
class Edge {
  private readonly pipe = createPipe();
  readonly input = new Input(this.pipe.read);
  readonly sink = new DescriptorSink(this.pipe.write, 'the pipe');
  private writing = true;
  private reading = true;
  private stopWatching: (() => void) | undefined;
  private graceTimer: NodeJS.Timeout | undefined;

  writerEnded(): void {
    if (!this.writing) return;
    this.writing = false;
    this.stopWatching?.();
    this.sink.release();
    closeSync(this.pipe.write);
    // Something that the writer left running may hold the pipe open.
    if (this.reading) this.graceTimer = setTimeout(() => this.input.abandon(), PIPE_GRACE_MS);
  }

  readerEnded(writer: CancelScope): void {
    const { read } = this.pipe;
    this.reading = false;
    if (!this.writing) return;
    // In a teardown the writer is stopping anyway, and its cleanup may still write.
    const cuts = writer.cause === undefined;
    if (cuts) this.sink.breakWith(() => new Stop('reader-gone'));
    for (let owed = unreadBytes(read); owed > 0; ) owed -= readBorrowed(read, owed).length;
    this.stopWatching = watchDescriptor(read, 'readable', () => {
      if (isReadable(read) && readBorrowed(read).length > 0 && cuts) writer.cancel('reader-gone');
    });
  }

  close(): void {
    this.reading = false;
    this.writerEnded();
    clearTimeout(this.graceTimer);
    closeSync(this.pipe.read);
  }
}
