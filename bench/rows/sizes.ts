// More rows on growth: hard sources for the compiler, maps filled in no order, and large values through the library.

import { generate, scatter } from '../data.ts';
import type { Row } from '../harness.ts';
import { row, turn } from './growth.ts';

/** The source is given how many parts to have, and must return that number. */
const source = (name: string, what: string, size: number, write: (size: number) => string) =>
  row(`source-${name}`, what, size, async (session, count) => (await session.run(write(count))).value);

const joined = (count: number, separator: string, part: (index: number) => string) =>
  generate(count, part).join(separator);

const record = (id: number) => ({ id, name: `é${scatter(id)}`, tags: ['a', 'b'], size: { width: id + 0.5 } });

export const rows: Row[] = [
  source('dense', 'dense functions', 10_000, (size) => {
    const define = (i: number) =>
      `let f${i} = { |r| if $[$r[n] < 0] { [...$r, s: "x$r[n]"] } else { [n: $[$r[n] + 1], s: !{upper $r[s]}] } }\n` +
      `let v${i + 1} = f${i} $v${i}`;
    return `let v0 = [n: 0, s: a]\n${joined(size, '\n', define)}\n$v${size}[n]`;
  }),
  source('polymorphic', 'polymorphic functions, each built on the last', 5000, (size) => {
    const define = (i: number) => `let f${i + 1} = { |g r| f${i} $g [a: $r[b], b: $r[a], n: !{g $r[n]}] }`;
    const last = `f${size} { |n| $[$n + 1] } [a: x, b: true, n: 0]`;
    return `let f0 = { |g r| $r[n] }\n${joined(size, '\n', define)}\n${last}`;
  }),
  source('table', 'records in one literal', 20_000, (size) => {
    return `length [${joined(size, ',\n', (i) => `[id: ${i}, name: 'n${i}', tags: [a, b]]`)}]`;
  }),
  source('fields', 'fields of one record, each read once', 10_000, (size) => {
    const reads = joined(size, ', ', (i) => `$r[f${i}]`);
    return `let total = { |r| sum [${reads}] }; total [${joined(size, ', ', (i) => `f${i}: 1`)}]`;
  }),
  source('block', 'statements in one block', 20_000, (size) => {
    const step = (i: number) => `let v${i + 1} = sum [$v${i}, 1]`;
    return `let f = { |v0|\n${joined(size, '\n', step)}\n$v${size} }; f 0`;
  }),
  row(
    'scattered-keys',
    'keys added in no order',
    500_000,
    turn('length !{keys !{fold { |all n| [...$all, "k$[$n * 48271 % 1000003]": $n] } [:] !{range 0 $size}}}'),
  ),
  row('seeds', 'records given to a turn', 100_000, async (session, size) => {
    return (await session.run('length $all', { bindings: { all: generate(size, record) } })).value;
  }),
  row('result', 'records returned by a turn', 100_000, async (session, size) => {
    const make = 'map { |id| [id: $id, name: "é$id", tags: [a, b], size: [width: 0.5]] } !{range 0 $size}';
    return ((await session.run(make, { bindings: { size } })).value as unknown[]).length;
  }),
  row('hooks', 'calls of a hook', 10_000, async (session, size) => {
    await session.hooks.define('next', '{ |n| $[$n + 1] }');
    let count = 0;
    for (let index = 0; index < size; index++)
      count = (await session.hooks.call('next', [count])).value as number;
    return count;
  }),
  row(
    'audit',
    'redirects in an audit',
    20_000,
    turn('length !{audit { for !{range 0 $size} { |n| echo $n >> /dev/null } }}[trail]'),
  ),
];
