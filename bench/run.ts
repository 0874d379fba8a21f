// Runs the rows in rows/ on the built product and prints a Markdown table. With --write, the table goes into
// docs/performance.md and the chart is drawn again.

import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { chart } from './chart.ts';
import type { Row } from './harness.ts';
import { measure, type Result } from './measure.ts';
import { TABLE_HEAD, tableLines } from './table.ts';

// It would add 30 ms to the start of every Node process.
delete process.env.NODE_EXTRA_CA_CERTS;
// It would cost Python a system call for each line that it prints.
delete process.env.PYTHONUNBUFFERED;

const { values: flags, positionals: wanted } = parseArgs({
  options: { write: { type: 'boolean' }, measure: { type: 'string' } },
  allowPositionals: true,
});
if (flags.write && wanted.length > 0) throw new Error('--write records a whole run, so it takes no rows');

const rows: Row[] = [];
for (const name of readdirSync(new URL('rows', import.meta.url)))
  rows.push(...(await import(`./rows/${name}`)).rows);
rows.sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));

const isWanted = ({ id }: Row) =>
  wanted.length === 0 || wanted.some((name) => id.startsWith(name) && !/\d/.test(id[name.length] ?? ''));

/** A heap that earlier rows had grown would slow the peers that fork. */
function measureInOwnProcess({ id }: Row): Result {
  const args = [...process.execArgv, process.argv[1] as string, '--measure', id];
  const json = execFileSync(process.execPath, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const result: Result = JSON.parse(json);
  console.log(tableLines(result));
  return result;
}

function record(results: readonly Result[]): void {
  const page = new URL('../docs/performance.md', import.meta.url);
  const table = `${[TABLE_HEAD, ...results.map(tableLines)].join('\n')}\n`;
  writeFileSync(
    page,
    readFileSync(page, 'utf8').replace(/^\| Row \|.*\n(\|.*\n)*/m, () => table),
  );
  writeFileSync(new URL('speed.svg', page), chart(results));
}

const only = rows.find(({ id }) => id === flags.measure);
if (only) console.log(JSON.stringify(await measure(only)));
else {
  console.log(TABLE_HEAD);
  const results = rows.filter(isWanted).map(measureInOwnProcess);
  if (flags.write) record(results);
}
