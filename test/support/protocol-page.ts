// docs/protocol.md and schemas/, read as their readers read them.

import { readFileSync } from 'node:fs';
import { ROOT } from './sessions.ts';

export const PAGE = readFileSync(`${ROOT}docs/protocol.md`, 'utf8');

export const published = (name) => JSON.parse(readFileSync(`${ROOT}schemas/${name}.json`, 'utf8'));

/** The rows of each table whose first heading is this, as cells. */
export function rowsUnder(heading, text = PAGE) {
  return [...text.matchAll(/^\| (.*?) \|.*\n\|---.*\n((?:\|.*\n)+)/gm)]
    .filter(([, first]) => first === heading)
    .flatMap(([, , rows]) => rows.trimEnd().split('\n'))
    .map((row) =>
      row
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
}

/** What a cell has in backquotes. */
export const codeIn = (cell) => [...cell.matchAll(/`([^`]+)`/g)].map(([, code]) => code);

/** The maps that a schema allows, however its unions nest. */
export function mapsOf(schema) {
  const alternatives = schema.oneOf ?? schema.anyOf;
  return alternatives ? alternatives.flatMap(mapsOf) : schema.properties ? [schema] : [];
}

/** The constants that tell a map from its fellows. */
export const tagsOf = ({ properties }) => [properties.type?.const, properties.kind?.const].filter(Boolean);
