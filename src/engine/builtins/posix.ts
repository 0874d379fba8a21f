// `posix`: bash source as a command, in a new bash each time that takes up where the last left off.

import { closeSync, fstatSync, ftruncateSync, readSync } from 'node:fs';
import { resolve } from 'node:path';
import { memoryFile } from '../../os/descriptors.ts';
import { adopt } from '../bash/adopt.ts';
import { scriptFor } from '../bash/script.ts';
import { parseSnapshot } from '../bash/snapshot.ts';
import { context, type ShellState, withContext } from '../context.ts';
import { glance } from '../files/disk.ts';
import { recordingCommand } from '../forms/audit.ts';
import { describeLayer } from '../grants/authority.ts';
import { trace } from '../grants/regions.ts';
import { fail, LaunchFailure, orFail } from '../halt.ts';
import { runSteps, type Steps } from '../machine/steps.ts';
import { expandPath } from '../paths.ts';
import { runExternal } from '../processes/external.ts';
import { findProgram } from '../processes/lookup.ts';
import { statusOf } from '../turn/report.ts';
import type { BuiltinDefinition } from './define.ts';

const NAME = 'posix';
const MAX_SNAPSHOT_MIB = 16;

function* runBash(written: string): Steps<null> {
  const { shell } = context();
  if (written.includes('\0')) fail(`${NAME}: bash source cannot contain a NUL character`);
  const program = findBash(shell);
  const { cwd, source } =
    glance(shell.cwd) === 'missing' ? wayOut(written, shell) : { cwd: shell.cwd, source: written };
  const { args, input } = scriptFor(source, shell.bash, shell.environment);
  const file = orFail(`${NAME}: cannot start`, () => memoryFile(input));
  let status = 0;
  try {
    const invocation = { name: program, label: NAME, args, extraDescriptors: [file] };
    yield* withContext({ shell: { ...shell, cwd } }, () => runSteps(runExternal(invocation)));
    return null;
  } catch (halt) {
    status = statusOf(halt);
    throw halt;
  } finally {
    shell.bash = { ...shell.bash, program, status };
    try {
      takeSnapshot(file, input.length);
    } finally {
      closeSync(file);
    }
  }
}

function takeSnapshot(file: number, start: number): void {
  const { shell, stderr, authority } = context();
  const { cwd, environment: before } = shell;
  const tell = (note: string) => stderr.accept(Buffer.from(`${NAME}: ${note}\n`));
  const size = fstatSync(file).size - start;
  if (size > MAX_SNAPSHOT_MIB * 2 ** 20) {
    tell(`bash's state is over ${MAX_SNAPSHOT_MIB} MiB, so the earlier state and directory stay`);
  } else if (size > 0) {
    const bytes = Buffer.allocUnsafe(size);
    const snapshot = parseSnapshot(bytes.toString('latin1', 0, readSync(file, bytes, 0, size, start)));
    if (snapshot) for (const note of adopt(shell, snapshot)) tell(note);
    const refusal = shell.cwd === cwd ? undefined : directoryRefusal(shell.cwd);
    if (refusal !== undefined) {
      shell.cwd = cwd;
      tell(`the directory stays ${cwd}: ${refusal}`);
    }
    if (shell.cwd !== cwd) shell.previousCwd = cwd;
    // What confinement did to bash's environment is not the source's doing.
    const imposed = authority
      .environmentChanges(before)
      .filter(([name, value]) => shell.environment.get(name) === value);
    if (imposed.length > 0)
      shell.environment = shell.environment.restoring(
        imposed.map(([name]) => name),
        before,
      );
  }
  // A background job may hold the file open for days.
  ftruncateSync(file);
}

/** Bash may end in a directory that `cd` would not enter, and a later grant of `cwd would then give that away. */
function directoryRefusal(directory: string): string | undefined {
  const { authority } = context();
  if (authority.withholding('chdir')) return 'the grant withholds `chdir';
  const refusal = authority.confines && authority.fileRefusal('read', trace(authority.onHost(directory)));
  return refusal ? `reading ${directory} is denied by ${describeLayer(refusal.layer)}` : undefined;
}

function findBash(shell: ShellState): string {
  const { program } = shell.bash;
  if (program !== undefined && typeof glance(program) === 'object') return program;
  try {
    return findProgram('bash', shell);
  } catch (halt) {
    if (!(halt instanceof LaunchFailure)) throw halt;
    throw new LaunchFailure(`${NAME}: ${halt.message}`, 'install bash 5 or later, on PATH', halt.status);
  }
}

const LEADING_CD = /^\s*cd(?:[ \t]+(["']?)((?:[/~]|\.\.)[^\s"'$`\\;&|<>()*?[{]*)\1)?[ \t]*(?:$|[;\n]|&&)/;

/**
 * Bash cannot start in a directory that has gone, and to start it in any other would aim the source's relative
 * paths at the wrong files. A source that begins by leaving can start where it is going.
 */
function wayOut(source: string, { cwd, environment }: ShellState): { cwd: string; source: string } {
  const match = LEADING_CD.exec(source);
  if (match) {
    const [, , written = '~'] = match;
    const isRelative = written.startsWith('..');
    const target = isRelative ? resolve(cwd, written) : expandPath(written, environment);
    // Once there, a relative path would lead on somewhere else.
    if (target.startsWith('/') && glance(target) !== 'missing')
      return { cwd: target, source: isRelative ? source.replace(written, '.') : source };
  }
  throw new LaunchFailure(
    `${NAME}: the working directory ${cwd} no longer exists`,
    'begin the source with `cd` and the path of one that does, such as `cd ..`',
  );
}

export const posixBuiltins: readonly BuiltinDefinition[] = [
  {
    usage: `${NAME} source`,
    type: 'String -> Command',
    help: 'Run source in bash, and adopt its final directory and exported variables. Its other variables, functions and aliases carry to the next `posix`.',
    steps: (source: string) =>
      recordingCommand({ name: NAME, args: [source] }, 'external', () => runBash(source)),
  },
];
