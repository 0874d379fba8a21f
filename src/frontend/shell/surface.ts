// Which surface reads the lines. What the terminal can do counts for more than what was asked for.

import { complain } from '../command-line.ts';
import { History, historyPath } from './history.ts';
import type { EditorServices, LineReader } from './line-reader.ts';
import { PlainReader } from './plain-reader.ts';
import type { ShellTerminal } from './terminal.ts';

function canEdit({ isCapable, controlsJobs }: ShellTerminal): boolean {
  return isCapable && controlsJobs && process.env.RAL_INTERACTIVE_MODE !== 'minimal';
}

/** For while the engine starts, when this process has nothing else to do. */
export async function preloadSurface(terminal: ShellTerminal): Promise<void> {
  if (canEdit(terminal)) (await import('./editor/reader.ts')).rehearse();
}

export async function openSurface(
  wanted: 'minimal' | 'readline',
  terminal: ShellTerminal,
  services: EditorServices,
): Promise<LineReader> {
  if (wanted === 'minimal' || !canEdit(terminal)) return new PlainReader();
  const { EditingReader } = await import('./editor/reader.ts');
  return new EditingReader(
    terminal,
    services,
    new History(historyPath(process.env), (message) => complain(message, 0)),
  );
}
