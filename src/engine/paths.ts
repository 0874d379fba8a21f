// From a path as a program wrote it to an absolute one. To act on it, see files/disk.ts.

import { join } from 'node:path';
import type { ShellState } from './context.ts';
import type { Environment } from './environment.ts';
import { fail } from './halt.ts';

/** Far more than the kernel takes. */
export const MAX_PATH_LENGTH = 65_536;

const XDG_BASES: ReadonlyMap<string, string> = new Map([
  ['config', '.config'],
  ['data', '.local/share'],
  ['cache', '.cache'],
  ['state', '.local/state'],
  ['bin', '.local/bin'],
]);

export function homeDirectory(environment: Environment): string {
  return (
    environment.get('HOME') ||
    environment.get('USERPROFILE') ||
    fail('there is no home directory: HOME is not set')
  );
}

/** Expands a leading `~` or `xdg:NAME`. */
export function expandPath(path: string, environment: Environment): string {
  if (path.length > MAX_PATH_LENGTH) fail(`a path is limited to ${MAX_PATH_LENGTH} characters`);
  if (path === '~' || path.startsWith('~/')) return homeDirectory(environment) + path.slice(1);
  if (!path.startsWith('xdg:')) return path;
  const [, name = '', rest = ''] = /^xdg:([^/]*)(.*)$/s.exec(path) ?? [];
  const fallback = XDG_BASES.get(name);
  if (fallback === undefined) return path;
  const chosen = environment.get(`XDG_${name.toUpperCase()}_HOME`);
  return (chosen?.startsWith('/') ? chosen : join(homeDirectory(environment), fallback)) + rest;
}

/** Makes a path absolute. `..` is left for the kernel, which reads it after any link before it. */
export function anchorPath(path: string, shell: Pick<ShellState, 'cwd' | 'environment'>): string {
  const expanded = expandPath(path, shell.environment);
  if (path.includes('\0')) fail('a path cannot contain a NUL character');
  return expanded.startsWith('/') ? expanded : `${shell.cwd === '/' ? '' : shell.cwd}/${expanded}`;
}
