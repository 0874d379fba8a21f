// Environment variables. An Environment never changes, so fibers share one freely.

import { isUtf8 } from 'node:buffer';

/** `NAME=value`, as bytes when that is not UTF-8. */
export type EnvironmentEntry = string | Buffer;

/** The working directory is the shell's own state; each child is given `PWD` from that. */
export const DIRECTORY_VARIABLES: readonly string[] = ['PWD', 'OLDPWD'];

export class Environment {
  private constructor(private readonly variables: ReadonlyMap<string, EnvironmentEntry>) {}

  static of(entries: Iterable<EnvironmentEntry>): Environment {
    const variables = new Map<string, EnvironmentEntry>();
    for (const entry of entries) {
      const text = entry.toString();
      const name = text.slice(0, text.indexOf('='));
      if (!DIRECTORY_VARIABLES.includes(name))
        variables.set(name, typeof entry === 'string' || isUtf8(entry) ? text : entry);
    }
    return new Environment(variables);
  }

  /** A value that is not text reaches children untouched, but ral cannot read it. */
  get(name: string): string | undefined {
    const entry = this.variables.get(name);
    return typeof entry === 'string' ? entry.slice(name.length + 1) : undefined;
  }

  /** The variables that are text. */
  texts(): [name: string, value: string][] {
    return [...this.variables.keys()].flatMap((name): [string, string][] => {
      const value = this.get(name);
      return value === undefined ? [] : [[name, value]];
    });
  }

  entries(): Iterable<EnvironmentEntry> {
    return this.variables.values();
  }

  /** Sets each name, or unsets it when its value is undefined. */
  with(changes: Iterable<readonly [string, string | undefined]>): Environment {
    const variables = new Map(this.variables);
    for (const [name, value] of changes) {
      if (value === undefined) variables.delete(name);
      else variables.set(name, `${name}=${value}`);
    }
    return new Environment(variables);
  }

  /** This environment, with `names` as they stand in `earlier`. */
  restoring(names: Iterable<string>, earlier: Environment): Environment {
    const variables = new Map(this.variables);
    for (const name of names) {
      const entry = earlier.variables.get(name);
      if (entry === undefined) variables.delete(name);
      else variables.set(name, entry);
    }
    return new Environment(variables);
  }
}
