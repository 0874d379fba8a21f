// The standard names that compute on values.

import { comparingBuiltins } from './comparing.ts';
import type { BuiltinDefinition } from './define.ts';
import { listLoopBuiltins } from './list-loops.ts';
import { listShapeBuiltins } from './list-shapes.ts';
import { mapBuiltins } from './maps.ts';
import { numberBuiltins } from './numbers.ts';
import { regexBuiltins } from './regex.ts';
import { shellWordBuiltins } from './shell-words.ts';
import { splittingBuiltins } from './splitting.ts';
import { textBuiltins } from './text.ts';

export const dataBuiltins: readonly BuiltinDefinition[] = [
  ...listShapeBuiltins,
  ...listLoopBuiltins,
  ...comparingBuiltins,
  ...mapBuiltins,
  ...textBuiltins,
  ...splittingBuiltins,
  ...shellWordBuiltins,
  ...regexBuiltins,
  ...numberBuiltins,
];
