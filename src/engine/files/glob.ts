// Finds the paths that match a pattern. The walk carries every place in the pattern that a directory has
// reached, so however many `**` there are, each path is visited once.

import type { Stats } from 'node:fs';
import { identityOf } from '../../os/handles.ts';
import { isSystemError } from '../../os/libc.ts';
import { context } from '../context.ts';
import { Denial } from '../grants/denial.ts';
import { fail } from '../halt.ts';
import { SUSPEND, spend } from '../machine/registers.ts';
import type { Steps } from '../machine/steps.ts';
import { expandPath, MAX_PATH_LENGTH } from '../paths.ts';
import { List } from '../values/list.ts';
import { sortedBy } from '../values/sort.ts';
import { type Entry, entriesOf, SYSTEM_CALL, shownPath, warnSkipped } from './directory.ts';
import { lstatIfPresent, statIfPresent } from './disk.ts';
import { hasWildcard, nameMatcher } from './name-pattern.ts';

type Component =
  | { readonly kind: 'literal'; readonly name: string }
  | { readonly kind: 'wildcard'; readonly matches: (name: string) => boolean }
  | { readonly kind: 'any depth' };

interface Visit {
  /** As it will be returned: relative if the pattern is, and empty for the working directory. */
  readonly path: string;
  /** Indices of the components that the next name may match. */
  readonly places: readonly number[];
  readonly parent: Visit | undefined;
  /** Its device and inode, once a link below it has needed them. */
  identity?: string;
}

export function* glob(pattern: string): Steps<List> {
  const { base, components } = parse(pattern);
  const found = List.of(yield* new Walk(components).from(base));
  return yield* sortedBy(found, found);
}

/** `base` is all that precedes the first wildcard. It is not itself read as a pattern once `~` is expanded. */
function parse(pattern: string): { base: string; components: Component[] } {
  if (pattern.length > MAX_PATH_LENGTH) fail(`glob: a pattern is limited to ${MAX_PATH_LENGTH} characters`);
  const names = pattern.split('/').filter((name) => name !== '');
  const firstWild = names.findIndex(hasWildcard);
  const rest = firstWild < 0 ? [] : names.splice(firstWild);
  if (rest.includes('..')) fail('glob: `..` cannot follow a wildcard');
  const base = (pattern.startsWith('/') ? '/' : '') + names.join('/');
  return {
    base: pattern === '' ? '.' : expandPath(base, context().shell.environment),
    components: rest.filter((name) => name !== '.').map(toComponent),
  };
}

function toComponent(name: string): Component {
  if (name === '**') return { kind: 'any depth' };
  return hasWildcard(name) ? { kind: 'wildcard', matches: nameMatcher(name) } : { kind: 'literal', name };
}

class Walk {
  private readonly found: string[] = [];
  private readonly pending: Visit[] = [];

  constructor(private readonly components: readonly Component[]) {}

  *from(base: string): Steps<string[]> {
    const places = this.including(0, []);
    if (base !== '' && places.includes(this.components.length)) {
      if (yield* lookUp(base, lstatIfPresent, true)) this.found.push(base);
    }
    if (this.components.length > 0) this.pending.push({ path: base, places, parent: undefined });
    for (let visit = this.pending.pop(); visit; visit = this.pending.pop()) yield* this.search(visit);
    return this.found;
  }

  private *search(visit: Visit): Steps<void> {
    const { components } = this;
    for (const { name, kind, rawName } of yield* this.candidates(visit)) {
      if (spend(components.length)) yield SUSPEND;
      const places = this.after(visit.places, name);
      if (places.length === 0) continue;
      const path = childPath(visit.path, name);
      const isMatch = places.includes(components.length);
      const goesOn = places.length > (isMatch ? 1 : 0);
      if (rawName && (isMatch || kind.isDirectory())) {
        fail(
          `glob: the name of ${shownPath(path)} is not valid UTF-8`,
          'rename it, or use a narrower pattern',
        );
      }
      if (isMatch) this.found.push(path);
      if (!goesOn) continue;
      if (kind.isDirectory() || (kind.isSymbolicLink() && (yield* this.leadsOnward(path, places, visit)))) {
        this.pending.push({ path, places, parent: visit });
      }
    }
  }

  /** A name that is written out is looked up, which works where a directory may not be listed. */
  private *candidates({ path, places, parent }: Visit): Steps<Entry[]> {
    const only = places.length === 1 ? this.components[places[0] as number] : undefined;
    if (only?.kind === 'literal') {
      const kind = yield* lookUp(childPath(path, only.name), lstatIfPresent);
      return kind ? [{ name: only.name, kind, rawName: undefined }] : [];
    }
    try {
      return yield* entriesOf(onDisk(path));
    } catch (error) {
      if (parent === undefined && error instanceof Denial) throw error;
      yield warnSkipped('glob', path, error);
      return [];
    }
  }

  /** The places that `name` leads to from `places`. */
  private after(places: readonly number[], name: string): number[] {
    const reached: number[] = [];
    for (const place of places) {
      const component = this.components[place];
      if (component === undefined) continue;
      if (component.kind === 'any depth') {
        if (!name.startsWith('.')) this.including(place, reached);
      } else if (component.kind === 'literal' ? component.name === name : component.matches(name)) {
        this.including(place + 1, reached);
      }
    }
    return reached;
  }

  /** Adds `place` and, since `**` may stand for no names at all, the place after each `**`. */
  private including(place: number, places: number[]): number[] {
    for (let next = place; !places.includes(next); next++) {
      places.push(next);
      if (this.components[next]?.kind !== 'any depth') break;
    }
    return places;
  }

  /** Whether a link is to a directory, and not one that `**` would go round for ever. */
  private *leadsOnward(path: string, places: readonly number[], parent: Visit): Steps<boolean> {
    const target = yield* lookUp(path, statIfPresent);
    if (!target?.isDirectory()) return false;
    if (!places.some((place) => this.components[place]?.kind === 'any depth')) return true;
    for (let above: Visit | undefined = parent; above; above = above.parent) {
      if (above.identity === undefined) {
        const stats = yield* lookUp(above.path, statIfPresent);
        above.identity = stats ? identityOf(stats) : 'unknown';
      }
      if (above.identity === identityOf(target)) return false;
    }
    return true;
  }
}

function* lookUp(path: string, stat: typeof statIfPresent, isBase = false): Steps<Stats | undefined> {
  if (spend(SYSTEM_CALL)) yield SUSPEND;
  try {
    return stat(onDisk(path));
  } catch (error) {
    if (isBase && error instanceof Denial) throw error;
    // A link that loops leads nowhere, so nothing is missed.
    if (!isSystemError(error, 'ELOOP')) yield warnSkipped('glob', path, error);
    return undefined;
  }
}

/** A name found on the disk may be `~`, which must not be expanded. */
function onDisk(path: string): string {
  return path.startsWith('/') ? path : `./${path}`;
}

function childPath(directory: string, name: string): string {
  return directory === '' || directory.endsWith('/') ? directory + name : `${directory}/${name}`;
}
