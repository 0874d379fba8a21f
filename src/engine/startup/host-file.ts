// Running an rc file or a plugin, and telling a person what went wrong with one.

import { CompileError } from '../../language/diagnostic.ts';
import { createSource, type Source } from '../../language/source.ts';
import { briefly, context } from '../context.ts';
import { Authority } from '../grants/authority.ts';
import { Failure, fail } from '../halt.ts';
import { print } from '../io/output.ts';
import { machine, type Step } from '../machine/registers.ts';
import type { Steps } from '../machine/steps.ts';
import { loadModule } from '../turn/compiler.ts';
import { describeEnding, wireDiagnostic } from '../turn/report.ts';

export function readHostFile(path: string, importer: Source = createSource('', '')): Source {
  const loaded = loadModule(path, importer);
  return loaded.kind === 'source' ? loaded.source : fail(`cannot read ${path}: ${loaded.reason}`);
}

/** For the rc file and the plugins that it names. A ceiling governs what they do, not whether they load. */
export function readStartUpFile(path: string): Source {
  return briefly({ authority: Authority.ambient }, () => readHostFile(path));
}

/** What fails from here on is put down to the file as a whole. */
export function blameFile({ name }: Pick<Source, 'name'>): void {
  machine.site = { frame: name, source: createSource(name, ''), span: { start: 0, end: 0 } };
}

function usesColor(): boolean {
  const { stderr, shell } = context();
  return stderr.isTerminal && !shell.environment.get('NO_COLOR') && shell.environment.get('TERM') !== 'dumb';
}

export function printDiagnostics(halt: CompileError | Failure): Step {
  const color = usesColor();
  const diagnostics =
    halt instanceof CompileError
      ? halt.diagnostics.map((each) => wireDiagnostic(each, color))
      : describeEnding({ kind: 'halt', halt }, color).diagnostics;
  return print(diagnostics.map(({ rendered }) => rendered).join(''), context().stderr);
}

/** Runs `steps`. If they fail, or what they load does not compile, it says so and returns undefined. */
export function* reportingFaults<T>(steps: Steps<T>): Steps<T | undefined> {
  try {
    return yield* steps;
  } catch (halt) {
    if (!(halt instanceof CompileError || halt instanceof Failure)) throw halt;
    yield printDiagnostics(halt);
    return undefined;
  }
}
