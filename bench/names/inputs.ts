// The three sets of inputs on which the cases run. Each has the same names and files, in another size and shape.

import { mkdirSync, writeFileSync } from 'node:fs';
import { generate, scatter } from '../data.ts';

interface Shape {
  readonly items: number;
  readonly files: number;
  readonly wordsToALine: number;
  readonly extraFields: number;
  readonly number: (index: number) => number;
  readonly stems: readonly string[];
}

const ASCII = ['alpha', 'Bravo', 'charlie', 'delta', 'Echo'];
const plain = { wordsToALine: 6, extraFields: 0, number: (index: number) => index, stems: ASCII };

export const SHAPES = {
  small: { ...plain, items: 8, files: 4 },
  /** ASCII, short lines, narrow records, ascending numbers. */
  plain: { ...plain, items: 100_000, files: 2000 },
  /** Several scripts, long lines, wide records, scattered numbers. */
  awkward: {
    items: 100_000,
    files: 2000,
    wordsToALine: 2000,
    extraFields: 40,
    number: scatter,
    stems: ['naïve', 'Straße', 'данные', '東京都', 'ok🙂'],
  },
} satisfies Record<string, Shape>;

/** Writes the files into `directory`, and gives the values. */
export function makeInputs(shape: Shape, directory: string) {
  const { items, wordsToALine, extraFields, stems } = shape;
  const ints = generate(items, shape.number);
  const names = ints.map((int) => `${stems[int % stems.length]}${int}`);
  const lines = generate(Math.ceil(items / wordsToALine), (line) =>
    names.slice(line * wordsToALine, (line + 1) * wordsToALine).join(' '),
  );
  const text = `${lines.join('\n')}\n`;
  const records = generate(Math.ceil(items / (1 + extraFields / 4)), (id) => ({
    ...Object.fromEntries(generate(extraFields, (field) => [`field${field + 10}`, names[id + field] ?? ''])),
    group: `g${id % 100}`,
    id,
    name: names[id] ?? '',
  }));
  const csv = [Object.keys(records[0] ?? {}), ...records.map(Object.values)];

  mkdirSync(`${directory}/tree`);
  for (const name of names.slice(0, shape.files)) writeFileSync(`${directory}/tree/${name}.txt`, name);
  writeFileSync(`${directory}/text.txt`, text);
  writeFileSync(`${directory}/records.json`, JSON.stringify(records));
  writeFileSync(
    `${directory}/records.jsonl`,
    records.map((record) => `${JSON.stringify(record)}\n`).join(''),
  );
  writeFileSync(`${directory}/records.csv`, csv.map((row) => `${row.join(',')}\n`).join(''));
  return {
    ints,
    names,
    text,
    records,
    final: names.at(-1) ?? '',
    numerals: ints.map(String),
    floats: ints.map((int) => int + 0.25),
    octets: ints.map((int) => int % 256),
    nested: lines.map((line) => line.split(' ')),
    table: new Map(names.map((name) => [name, name])),
    other: new Map(names.map((name, index) => [index % 2 ? name : `${name}!`, 'x'])),
  };
}
