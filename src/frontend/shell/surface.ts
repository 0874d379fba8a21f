// Which surface reads the lines. What the terminal can do counts for more than what was asked for.

import type { EditorServices, LineReader } from './line-reader.ts';
import { PlainReader } from './plain-reader.ts';
import type { ShellTerminal } from './terminal.ts';

export async function openSurface(
  _wanted: 'minimal' | 'readline',
  _terminal: ShellTerminal,
  _services: EditorServices,
): Promise<LineReader> {
  return new PlainReader();
}
