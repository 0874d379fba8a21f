// Runs the rows in rows/ on the built product and prints a Markdown table.

import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { type Contender, type Row, Workspace } from './harness.ts';

// It would add 30 ms to the start of every Node process.
delete process.env.NODE_EXTRA_CA_CERTS;

const isInstalled = ({ needs = [] }: Contender) =>
  needs.every((name) => spawnSync('sh', ['-c', 'command -v "$0"', name]).status === 0);

async function medians(row: Row, contenders: readonly Contender[]): Promise<number[]> {
  const workspace = new Workspace();
  try {
    const runs = [];
    for (const contender of contenders)
      runs.push({ sample: await contender.start(workspace), results: [] as number[] });
    const batch = Math.ceil(row.samples / 20);
    for (let taken = -(row.warmUp ?? Math.ceil(row.samples / 10)); taken < row.samples; taken += batch) {
      for (const { sample, results } of runs) {
        for (let index = 0; index < batch; index++) {
          const result = await sample();
          if (taken >= 0) results.push(result);
        }
      }
    }
    return runs.map(({ results }) => results.sort((a, b) => a - b)[results.length >> 1] as number);
  } finally {
    await workspace.close();
  }
}

const rounded = (number: number) => Number(number.toPrecision(3));

function figure(value: number, { unit }: Row): string {
  if (unit) return `${rounded(value)} ${unit}`;
  return value < 1 ? `${rounded(value * 1000)} µs` : `${rounded(value)} ms`;
}

function ratio(value: number, { unit }: Row): string {
  if (value < 1) return `within ${rounded(1 / value)}×`;
  return value === 1 ? '1×' : `${rounded(value)}× ${unit ? 'smaller' : 'faster'}`;
}

async function report(row: Row): Promise<void> {
  const peers = isInstalled(row.ral) ? row.peers.filter(isInstalled) : [];
  const [ours = 0, ...theirs] = peers.length === 0 ? [] : await medians(row, [row.ral, ...peers]);
  for (const [index, peer] of row.peers.entries()) {
    const result = theirs[peers.indexOf(peer)];
    const lead = index === 0 ? [row.id, row.work, peers.length > 0 ? figure(ours, row) : ''] : ['', '', ''];
    const must = peer.must === undefined ? '' : ratio(peer.must, row);
    const met =
      peer.must === undefined || result === undefined ? '' : result / ours >= peer.must ? 'yes' : 'NO';
    const versus =
      result === undefined
        ? [`${peer.name}: skipped`, '']
        : [`${peer.name}, ${figure(result, row)}`, ratio(result / ours, row)];
    console.log(`| ${[...lead, ...versus, must, met].join(' | ')} |`);
  }
}

const rows: Row[] = [];
for (const name of readdirSync(new URL('rows', import.meta.url)))
  rows.push(...(await import(`./rows/${name}`)).rows);
rows.sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
const wanted = process.argv.slice(2);
const isWanted = ({ id }: Row) =>
  wanted.length === 0 || wanted.some((name) => id.startsWith(name) && !/\d/.test(id[name.length] ?? ''));

const only = rows.find(({ id }) => id === process.env.BENCH_ROW);
if (only) await report(only);
else {
  console.log('| Row | Work | ral | Peer | Ratio | Must | Met |\n|---|---|---|---|---|---|---|');
  // A process for each row: a heap that earlier rows had grown would slow the peers that fork.
  for (const { id } of rows.filter(isWanted)) {
    const env = { ...process.env, BENCH_ROW: id };
    execFileSync(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
      env,
      stdio: 'inherit',
    });
  }
}
