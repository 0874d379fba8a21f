// Times every standard name in a loop, on each set of inputs, beside CPython. Arguments pick the cases that
// contain them. A cell holds ral's best time for one call, and CPython's divided by it.

import { strict as assert } from 'node:assert';
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { Workspace } from '../harness.ts';
import { CASES, type Case, UNTIMED } from './cases.ts';
import { makeInputs, SHAPES } from './inputs.ts';

const LONG_ENOUGH_MS = 8;
const SAMPLES = 2;
const SIZED =
  /\$(ints|names|text|records|numerals|floats|octets|nested|table|raw)\b|text\.txt|records\.|tree/;

/** Evaluates source `count` times, and gives the milliseconds that took. */
type Loop = (source: string, count: number) => Promise<number>;

async function bestTime(loop: Loop, source: string): Promise<number> {
  let count = 1;
  let best = await loop(source, count);
  // The first run of all is slow for reasons of its own.
  for (let taken = 0; taken < SAMPLES; ) {
    const elapsed = await loop(source, count);
    best = Math.min(best, elapsed / count);
    if (elapsed >= LONG_ENOUGH_MS) taken++;
    else count *= 4;
  }
  return best;
}

async function openRace(shape: (typeof SHAPES)[keyof typeof SHAPES], workspace: Workspace) {
  const { directory } = workspace;
  const inputs = makeInputs(shape, directory);
  workspace.file('inputs.json', () =>
    JSON.stringify(inputs, (_, value) => (value instanceof Map ? Object.fromEntries(value) : value)),
  );
  const session = await workspace.session();
  const ral = async (source: string, options = {}) => {
    const report = await session.run(source, options);
    assert.equal(report.status, 0, `${source}: ${report.diagnostics[0]?.rendered}`);
    return report;
  };
  for (const [name, seed] of Object.entries(inputs)) await ral(`let ${name} = $seed`, { bindings: { seed } });
  await ral('let raw = from-bytes < text.txt');

  const peer = spawn('python3', [fileURLToPath(new URL('peer.py', import.meta.url))], {
    cwd: directory,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  workspace.defer(() => peer.stdin.end());
  const answers = createInterface(peer.stdout)[Symbol.asyncIterator]();
  const python = async (source: string, count: number, wanted: 'time' | 'value') => {
    peer.stdin.write(`${JSON.stringify([source, count, wanted])}\n`);
    return JSON.parse((await answers.next()).value);
  };

  const outcome = (value: unknown) => {
    const path = `${directory}/out`;
    const written = existsSync(path) && readFileSync(path, 'latin1');
    rmSync(path, { force: true });
    return { value, written };
  };
  const ralLoop: Loop = async (source, count) => {
    const start = performance.now();
    await ral(`for !{range 0 ${count}} { |_| ${source} }`);
    return performance.now() - start;
  };

  return async ([ours, theirs]: Case): Promise<string> => {
    const time = await bestTime(ralLoop, ours);
    const [scale, unit] = time < 0.001 ? [1e6, 'ns'] : time < 1 ? [1000, 'µs'] : [1, 'ms'];
    const figure = `${Number((time * scale).toPrecision(2))} ${unit}`;
    outcome(null);
    if (theirs === undefined) return figure;
    const result = outcome((await ral(ours)).value);
    const expected = outcome(await python(theirs, 1, 'value'));
    assert(isDeepStrictEqual(result, expected), `${ours} differs from ${theirs}`);
    const peerTime = await bestTime((source, count) => python(source, count, 'time'), theirs);
    return `${figure}, ${Number((peerTime / time).toPrecision(2))}×`;
  };
}

async function checkCoverage(workspace: Workspace): Promise<void> {
  const help = String((await (await workspace.session()).run('help')).stdout);
  const names = help.slice(help.indexOf('Builtins:')).match(/(?<=^ {2})\S+/gm) ?? assert.fail(help);
  const covered = new Set([...UNTIMED, ...CASES.flatMap(([ral]) => ral.split(/[^\w-]+/))]);
  const missing = names.filter((name) => !covered.has(name));
  assert.deepEqual(missing, [], 'these standard names need a case');
}

const wanted = process.argv.slice(2);
const sets = Object.entries(SHAPES).map(([name, shape]) => ({ name, shape, workspace: new Workspace() }));
try {
  await checkCoverage((sets[0] ?? assert.fail()).workspace);
  const races = [];
  for (const { shape, workspace } of sets) races.push(await openRace(shape, workspace));
  console.log(`| Case | ${sets.map(({ name }) => name).join(' | ')} |\n|---|---|---|---|`);
  for (const each of CASES) {
    const [source] = each;
    if (wanted.length > 0 && !wanted.some((word) => source.includes(word))) continue;
    const cells = [];
    for (const race of races) cells.push(race === races[0] || SIZED.test(source) ? await race(each) : '');
    console.log(`| \`${source.replaceAll('|', '\\|')}\` | ${cells.join(' | ')} |`);
  }
} finally {
  for (const { workspace } of sets) await workspace.close();
}
