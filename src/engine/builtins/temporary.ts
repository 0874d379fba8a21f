// Temporary files and directories.

import { closeSync, mkdtempSync, openSync, realpathSync } from 'node:fs';
import { context } from '../context.ts';
import { guarded } from '../forms/recovery.ts';
import { Failure, orFail } from '../halt.ts';
import { type Block, call1 } from '../machine/block.ts';
import { pathFor } from '../paths.ts';
import { command } from '../processes/command.ts';
import { findProgram } from '../processes/lookup.ts';
import type { BuiltinDefinition } from './define.ts';

const PREFIX = 'ral-tmp-';

const makers = {
  dir: (parent: string) => mkdtempSync(`${parent}/${PREFIX}`),
  file: (parent: string) => {
    const path = `${parent}/${PREFIX}${crypto.randomUUID().slice(-12)}`;
    closeSync(openSync(path, 'wx', 0o600));
    return path;
  },
};

function create(kind: keyof typeof makers): string {
  const { shell } = context();
  try {
    findProgram('rm', shell);
  } catch (halt) {
    if (halt instanceof Failure) halt.hints.push(`temp-${kind} makes only what \`rm\` could remove`);
    throw halt;
  }
  const parent = pathFor('write', shell.environment.get('TMPDIR') || '/tmp');
  return orFail(`temp-${kind}: cannot create in ${parent}`, () =>
    makers[kind](realpathSync(parent).replace(/\/$/, '')),
  );
}

function temporary(kind: keyof typeof makers, noun: string, removal: string): BuiltinDefinition[] {
  return [
    {
      usage: `temp-${kind}`,
      type: 'String',
      help: `Make a private ${noun}, which is yours to remove.`,
      run: () => create(kind),
    },
    {
      usage: `with-temp-${kind} body`,
      type: '{String -> Command[g] a} -> Command[g] a',
      help: `Give the body a private ${noun}, and remove it however the body ends.`,
      prelude: true,
      steps: (body: Block) =>
        guarded(
          () => create(kind),
          (path) => call1(body, path),
          (path) => command('rm', [removal, path]),
        ),
    },
  ];
}

export const temporaryBuiltins = [
  ...temporary('dir', 'temporary directory', '-rf'),
  ...temporary('file', 'temporary file', '-f'),
];
