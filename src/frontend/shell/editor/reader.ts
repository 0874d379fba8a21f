// The full surface: an editor at each prompt, and what carries over from one to the next.

import { say } from '../../command-line.ts';
import type { History } from '../history.ts';
import type { EditorServices, Input, LineReader, ReadRequest } from '../line-reader.ts';
import type { ShellTerminal } from '../terminal.ts';
import { Prompt, type Surroundings } from './prompt.ts';
import { Screen } from './screen.ts';

export class EditingReader implements LineReader {
  readonly bashKey = 'Ctrl-O';
  private readonly around: Surroundings;
  private prompt: Prompt | undefined;

  constructor(terminal: ShellTerminal, services: EditorServices, history: History) {
    this.around = { screen: new Screen(terminal), services, history, memory: { kills: [] }, pushed: [] };
  }

  read(request: ReadRequest): Promise<Input> {
    return new Promise((resolve) => {
      this.prompt = new Prompt(request, this.around, (input) => {
        this.prompt = undefined;
        if (input.kind === 'line') this.around.history.add(input.text);
        resolve(input);
      });
      this.prompt.start();
    });
  }

  printAbove(text: string): void {
    if (this.prompt) this.prompt.printAbove(text);
    else say(2, text);
  }

  close(): void {
    this.prompt?.finish({ kind: 'end' });
  }
}
