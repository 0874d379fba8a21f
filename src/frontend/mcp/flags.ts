// What the arguments of `ral mcp` ask for.

import { parseArgs } from 'node:util';
import { DEFAULT_PROFILE } from '../agent/tool-session.ts';
import { UsageError } from '../command-line.ts';
import type { Settings } from './served-session.ts';

const DEFAULT_PATIENCE_SECONDS = 30;
const MOST_PATIENCE_SECONDS = 86_400;

export const HELP = `Serve shell sessions to an MCP client, on standard input and output.

Usage: ral mcp [OPTION…]

Options:
  --profile NAME      reasonable (the default), confined, read-only, dangerous (no sandbox) or a file
  --allow-read DIR    let the profile read DIR too
  --allow-write DIR   let the profile write DIR too
  --cwd DIR           the project, where sessions start (this directory)
  --pass-env NAME     let commands see a variable that looks like a credential
  --patience SECONDS  how long a call waits before it returns a handle (${DEFAULT_PATIENCE_SECONDS})
  -h, --help          show this
`;

const MANY = { type: 'string', multiple: true } as const;
const OPTIONS = {
  profile: MANY,
  'allow-read': MANY,
  'allow-write': MANY,
  'pass-env': MANY,
  cwd: { type: 'string' },
  patience: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
} as const;

export function parseFlags(args: readonly string[]): Omit<Settings, 'openSession'> | 'help' {
  const values = parsed(args);
  if (values.help) return 'help';
  const patience = Number(values.patience ?? DEFAULT_PATIENCE_SECONDS);
  if (!(patience > 0 && patience <= MOST_PATIENCE_SECONDS))
    throw new UsageError(`--patience is a number of seconds, above 0 and at most ${MOST_PATIENCE_SECONDS}`);
  const profile = values.profile?.flatMap((list) => list.split(',')) ?? [DEFAULT_PROFILE];
  const { cwd, 'allow-read': allowRead = [], 'allow-write': allowWrite = [], 'pass-env': passEnv } = values;
  if ([cwd, ...profile, ...allowRead, ...allowWrite].includes(''))
    throw new UsageError('--profile, --cwd, --allow-read and --allow-write take no empty name');
  return {
    patienceMs: patience * 1000,
    options: { cwd, passEnv, capabilities: { profile, allowRead, allowWrite } },
  };
}

function parsed(args: readonly string[]) {
  try {
    return parseArgs({ args: [...args], options: OPTIONS }).values;
  } catch (error) {
    throw new UsageError(`${(error as Error).message.split('. ', 1)[0]}; see \`ral mcp --help\``);
  }
}
