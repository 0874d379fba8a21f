// bash as programs usually drive it: kept alive on pipes or on a terminal, with a sentinel to mark each end.

import { strict as assert } from 'node:assert';
import { execFile, spawn } from 'node:child_process';
import { promisify } from 'node:util';
import { type Contender, timed, type Workspace } from './harness.ts';

const SENTINEL = '@@done@@';

export const run = promisify(execFile);

export class Conversation {
  private heard = '';
  private waiter: { text: string; resolve: (heard: string) => void } | undefined;

  constructor(readonly write: (text: string) => void) {}

  readonly hear = (chunk: Buffer | string): void => {
    // A flood must not make this end the slow one.
    this.heard = this.heard.slice(-1000) + chunk;
    if (!this.waiter || !this.heard.includes(this.waiter.text)) return;
    this.waiter.resolve(this.heard);
    this.waiter = undefined;
  };

  /** Resolves with the end of what was printed, once that holds `until`. */
  say(text: string, until = SENTINEL): Promise<string> {
    this.heard = '';
    this.write(text);
    return new Promise((resolve) => (this.waiter = { text: until, resolve }));
  }
}

export async function bashOnTerminal(workspace: Workspace): Promise<Conversation> {
  const env = { ...process.env, PS1: SENTINEL, HISTFILE: '' };
  const pty = (await import('node-pty')).spawn('bash', ['--norc', '--noediting', '-i'], { env });
  workspace.defer(() => pty.kill());
  const conversation = new Conversation((text) => pty.write(text));
  pty.onData(conversation.hear);
  await conversation.say('');
  await conversation.say('stty -echo\n');
  return conversation;
}

export function bashOnPipes(command: string, expected: string): Contender {
  return {
    name: 'bash on pipes',
    start(workspace) {
      const bash = spawn('bash', { stdio: ['pipe', 'pipe', 'ignore'] });
      workspace.defer(() => bash.stdin.end());
      const conversation = new Conversation((text) => bash.stdin.write(text));
      bash.stdout.on('data', conversation.hear);
      conversation.write('x=hi\n');
      return () =>
        timed(
          () => conversation.say(`${command}; echo ${SENTINEL}$?\n`),
          (heard) => assert.equal(heard, `${expected}${SENTINEL}0\n`),
        );
    },
  };
}

export function freshBash(command: string, expected: string): Contender {
  return {
    name: 'a new bash each time',
    start: (workspace) => () =>
      timed(
        () => run('bash', ['-c', command], { cwd: workspace.directory }),
        ({ stdout }) => assert.equal(stdout, expected),
      ),
  };
}
