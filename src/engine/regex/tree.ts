// A parsed pattern. What matches one character or one position is kept as JavaScript regex source
// (for the `u` flag), so Unicode's tables are V8's and both engines read the same ones.

export interface CharSet {
  readonly kind: 'set';
  /** One atom, which matches exactly one character and in only one way. */
  readonly source: string;
  readonly ignoreCase: boolean;
  /** The character, when it was written as itself. */
  readonly literal?: string;
}

export interface Repeat {
  readonly kind: 'repeat';
  readonly body: Node;
  readonly min: number;
  readonly max: number;
  readonly greedy: boolean;
}

export type Node =
  | CharSet
  | Repeat
  | { readonly kind: 'assertion'; readonly source: string }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly Node[] }
  | { readonly kind: 'group'; readonly index: number; readonly body: Node };

export interface Tree {
  readonly root: Node;
  /** The name of each group, by number. Group 0 is the whole match. */
  readonly groups: readonly (string | undefined)[];
}

export function canBeEmpty(node: Node): boolean {
  switch (node.kind) {
    case 'set':
      return false;
    case 'assertion':
      return true;
    case 'sequence':
      return node.parts.every(canBeEmpty);
    case 'choice':
      return node.parts.some(canBeEmpty);
    case 'group':
      return canBeEmpty(node.body);
    case 'repeat':
      return node.min === 0 || canBeEmpty(node.body);
  }
}

export function isAnchored(node: Node): boolean {
  if (node.kind === 'sequence') return node.parts[0] !== undefined && isAnchored(node.parts[0]);
  if (node.kind === 'choice') return node.parts.every(isAnchored);
  if (node.kind === 'group') return isAnchored(node.body);
  return node.kind === 'assertion' && node.source === '^';
}

export function setsOf(node: Node): CharSet[] {
  if (node.kind === 'set') return [node];
  if (node.kind === 'assertion') return [];
  return 'parts' in node ? node.parts.flatMap(setsOf) : setsOf(node.body);
}

export function regexOf(set: CharSet): RegExp {
  return new RegExp(set.source, set.ignoreCase ? 'iu' : 'u');
}
