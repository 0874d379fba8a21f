// The link of `ral --via` and `ral --session`, on the program's own stdio and terminal.

import { stripVTControlCharacters } from 'node:util';
import type { NamedSession } from '../../protocol/bridge-frames.ts';
import { say } from '../command-line.ts';
import { BridgeLink, type Destination } from './link.ts';
import { LocalStdio, type StdioOptions } from './local-stdio.ts';

/** As ssh has it: the status of a run whose session could not be reached, or was lost. */
const LOST_STATUS = 255;
/** They describe the person's terminal, which is here. Every other variable is the far side's. */
const TERMINAL_VARIABLES = ['TERM', 'COLORTERM', 'NO_COLOR'];
/** A command that takes longer to connect may be waiting for the person to act on what it has said. */
const SLOW_START_MS = 3000;

export interface ProgramLinkOptions extends StdioOptions {
  /** The controlling terminal, where ssh may ask for a password. */
  readonly promptsOn: number | undefined;
}

export class ProgramLink extends BridgeLink {
  readonly lostStatus = LOST_STATUS;
  readonly stdio: LocalStdio;
  private readonly name: string | undefined;

  constructor(
    destination: Destination,
    options: ProgramLinkOptions,
    onNamed: (session: NamedSession) => void,
  ) {
    const { promptsOn: terminal } = options;
    const local = new LocalStdio(options);
    const variables = local.endpoint.terminal ? TERMINAL_VARIABLES.filter((name) => name in process.env) : [];
    const environment = variables.map((name) => `${name}=${process.env[name]}`);
    const slowAt = performance.now() + SLOW_START_MS;
    const show = (text: string) => this.isAttached || say(2, stripVTControlCharacters(text));
    super({
      ...destination,
      local,
      terminal,
      surroundings:
        destination.via === undefined ? undefined : { cwd: '.', environment, inheritEnvironment: true },
      onStderr: (text) =>
        terminal !== undefined && setTimeout(show, slowAt - performance.now(), text).unref(),
      onNamed(session) {
        if (session.dropped > 0)
          say(2, `ral: the oldest ${session.dropped} bytes of the output that you missed were dropped\n`);
        onNamed(session);
      },
    });
    this.stdio = local;
    this.name = destination.name;
  }

  /** What to add to the news of a loss. */
  get advice(): string {
    return this.loss === 'link' && this.wasNamed
      ? `; the session '${this.name}' goes on there, and the same command returns to it`
      : '';
  }
}
