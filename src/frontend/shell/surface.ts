// Which surface reads the lines. What the terminal can do counts for more than what was asked for.

import { complain } from '../command-line.ts';
import { History, historyPath } from './history.ts';
import type { EditorServices, LineReader } from './line-reader.ts';
import { PlainReader } from './plain-reader.ts';
import type { ShellTerminal } from './terminal.ts';

export async function openSurface(
  wanted: 'minimal' | 'readline',
  terminal: ShellTerminal,
  services: EditorServices,
): Promise<LineReader> {
  const canEdit =
    terminal.isCapable && terminal.controlsJobs && process.env.RAL_INTERACTIVE_MODE !== 'minimal';
  if (wanted === 'minimal' || !canEdit) return new PlainReader();
  const { EditingReader } = await import('./editor/reader.ts');
  return new EditingReader(
    terminal,
    services,
    new History(historyPath(process.env), (message) => complain(message, 0)),
  );
}
