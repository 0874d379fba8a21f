// ral against itself on a tenth of the work: time may grow twelvefold, and memory hardly at all.

import { strict as assert } from 'node:assert';
import type { Session } from '../../src/index.ts';
import { type Contender, type Row, residentMiB, timed, type Workspace } from '../harness.ts';

/** Does `size` units of work in a session, and returns how many it counted. */
type Work = (session: Session, size: number, workspace: Workspace) => Promise<unknown>;

function inFreshSession(work: Work, size: number, unit: Row['unit']): Contender {
  return {
    name: `ral at ${size.toLocaleString('en')}`,
    start: (workspace) => async () => {
      const session = await workspace.session();
      const elapsed = await timed(
        () => work(session, size, workspace),
        (counted) => assert.equal(counted, size),
      );
      const peak = residentMiB(session.pid, 'VmHWM');
      await session.close();
      return unit ? peak : elapsed;
    },
  };
}

export function row(name: string, what: string, size: number, work: Work, unit?: 'MiB'): Row {
  return {
    id: `${unit ? 'memory' : 'growth'}-${name}`,
    work: `${size.toLocaleString('en')} ${what}`,
    unit,
    samples: unit ? 1 : 3,
    warmUp: unit ? 0 : 1,
    ral: inFreshSession(work, size, unit),
    peers: [{ ...inFreshSession(work, size / 10, unit), must: unit ? 1 / 1.25 : 1 / 12 }],
  };
}

export const turn =
  (source: string): Work =>
  async (session, size) =>
    (await session.run(source, { bindings: { size } })).value;

const loop = (initial: string, step: string, count: string) =>
  turn(
    `let loop = { |n all| if $[$n == 0] { $all } else { loop $[$n - 1] ${step} } }; let all = loop $size ${initial}; ${count}`,
  );

const MEBIBYTE_OF_LINES = 2 ** 20 / 64;

export const rows: Row[] = [
  row('source', 'lines of source', 50_000, async (session, size) => {
    const lines = Array.from({ length: size }, (_, index) => `let v${index + 1} = $[$v${index} + 1]`);
    return (await session.run(['let v0 = 0', ...lines, `$v${size}`].join('\n'))).value;
  }),
  row('bindings', 'turns that each add a binding', 20_000, async (session, size) => {
    await session.run('let v0 = 0');
    for (let index = 0; index < size; index++) await session.run(`let v${index + 1} = $[$v${index} + 1]`);
    return (await session.run(`$v${size}`)).value;
  }),
  row('cons', 'elements consed', 1_000_000, loop('[]', '[$n, ...$all]', 'length $all')),
  row('append', 'elements appended', 1_000_000, loop('[]', '[...$all, $n]', 'length $all')),
  row('keys', 'keys added', 200_000, loop('[:]', '[...$all, "k$n": $n]', 'length !{keys $all}')),
  row(
    'workers',
    'live workers',
    20_000,
    turn(
      'let gate = spawn { sleep 300 }; length !{map { |_| spawn { first-settled [$gate] } } !{range 0 $size}}',
    ),
  ),
  row('lines', 'lines read', 5_000_000, turn('length !{seq $size | from-lines}')),
  row(
    'turns',
    'turns',
    100_000,
    async (session, size) => {
      let succeeded = 0;
      for (let index = 0; index < size; index++)
        if ((await session.run(`let x = [${index}]; echo $x`)).status === 0) succeeded++;
      return succeeded;
    },
    'MiB',
  ),
  row(
    'output',
    'MiB of output',
    1000,
    async (session, size) => {
      return (
        (await session.run('head -c $[$size * 1048576] /dev/zero', { bindings: { size } })).stdoutTotal /
        2 ** 20
      );
    },
    'MiB',
  ),
  row(
    'fold-lines',
    'MiB through `fold-lines`',
    1000,
    turn(
      `let count = yes ${'x'.repeat(63)} | head -n $[$size * ${MEBIBYTE_OF_LINES}] | fold-lines { |n _| $[$n + 1] } 0; $[$count / ${MEBIBYTE_OF_LINES}]`,
    ),
    'MiB',
  ),
];
