// The builtins by name, in the forms that the checker and generated code want. Each form is made on first use.

import { parseSignature, type Scheme } from '../../language/check/index.ts';
import type { Standard } from '../../language/compile.ts';
import { lazy } from '../../os/lazy.ts';
import { Block } from '../machine/block.ts';
import { type Step, spendTime } from '../machine/registers.ts';
import { runSteps } from '../machine/steps.ts';
import { BASE_COMMAND } from '../processes/command.ts';
import type { Value } from '../values/value.ts';
import { codecBuiltins } from './codecs.ts';
import { dataBuiltins } from './data.ts';
import type { BuiltinDefinition } from './define.ts';
import { failureBuiltins } from './failure.ts';
import { fileBuiltins } from './files.ts';
import { helpBuiltins } from './help.ts';
import { hostBuiltins } from './host.ts';
import { posixBuiltins } from './posix.ts';
import { sessionBuiltins } from './session.ts';
import { temporaryBuiltins } from './temporary.ts';
import { workerBuiltins } from './workers.ts';

export class Builtin {
  readonly name: string;
  readonly arity: number;
  readonly boundary: boolean;
  readonly decoder: boolean;
  /** It is called as a program is, and receives its words as one list. */
  readonly takesWords: boolean;
  /** Takes exactly `arity` arguments. */
  readonly call: (...args: Value[]) => Step;
  private parsed: Scheme | undefined;
  private asValue: Block | undefined;

  constructor(
    readonly definition: BuiltinDefinition,
    /** The set that a host must ask for. Core builtins have none. */
    readonly set: string | undefined,
    /** It spends fuel in proportion to what it does. Any other is charged by the clock. */
    countsItsWork = false,
  ) {
    const [name = '', ...params] = definition.usage.split(' ');
    this.name = name;
    this.arity = params.length;
    this.takesWords = definition.usage.endsWith('…');
    this.boundary = definition.boundary ?? false;
    this.decoder = definition.decoder ?? false;
    const body =
      'run' in definition ? definition.run : (...args: never[]) => runSteps(definition.steps(...args));
    const call = countsItsWork
      ? body
      : (...args: never[]) => {
          spendTime();
          return body(...args);
        };
    // The checker stands between a call and the types that the body declares.
    this.call = call as (...args: Value[]) => Step;
  }

  get scheme(): Scheme {
    this.parsed ??= parseSignature(this.definition.type);
    return this.parsed;
  }

  get block(): Block {
    const { call, arity, name } = this;
    this.asValue ??= new Block((_, ...args) => call(...args), arity, { kind: 'builtin', name });
    return this.asValue;
  }
}

const everyBuiltin = lazy(() => {
  const core = [
    fileBuiltins,
    temporaryBuiltins,
    failureBuiltins,
    workerBuiltins,
    sessionBuiltins,
    posixBuiltins,
    helpBuiltins,
  ];
  const builtins = [
    ...[...dataBuiltins, ...codecBuiltins].map((definition) => new Builtin(definition, undefined, true)),
    ...core.flat().map((definition) => new Builtin(definition, undefined)),
    ...[...hostBuiltins].flatMap(([set, definitions]) =>
      definitions.map((definition) => new Builtin(definition, set)),
    ),
  ];
  return new Map(builtins.map((builtin) => [builtin.name, builtin]));
});

/** For a name that the compiler has already resolved. */
export function builtinNamed(name: string): Builtin {
  return everyBuiltin().get(name) as Builtin;
}

/** The names that one session sees. */
export class StandardNames implements Standard {
  readonly builtin = builtinNamed;

  constructor(private readonly sets: readonly string[]) {}

  find(name: string): Builtin | undefined {
    const builtin = everyBuiltin().get(name);
    return builtin?.set === undefined || this.sets.includes(builtin.set) ? builtin : undefined;
  }

  classify(name: string): 'builtin' | 'base' | undefined {
    const builtin = this.find(name);
    return name === BASE_COMMAND || builtin?.takesWords ? 'base' : builtin && 'builtin';
  }

  all(): string[] {
    return [...everyBuiltin().keys()].filter((name) => this.find(name));
  }

  isPrelude(name: string): boolean {
    return this.find(name)?.definition.prelude ?? false;
  }
}
