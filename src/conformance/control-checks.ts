// Cancels, deadlines and credit, the terminal, and a front-end that goes away: laws 5, 6 and 9.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { processInfo } from '../os/processes.ts';
import type { Cause } from '../protocol/frames.ts';
import { OUTPUT_WINDOW_BYTES } from '../protocol/limits.ts';
import type { Check } from './check.ts';
import { entries } from './data-checks.ts';
import type { Probe } from './probe.ts';
import { SLEEP, SPIN, STUBBORN } from './programs.ts';

export async function assertStopped(
  probe: Probe,
  id: number,
  cause: Cause = 'interrupted',
  status = 130,
): Promise<void> {
  const report = await probe.ran(id);
  assert.deepEqual([report.outcome, report.cause, report.status], ['stopped', cause, status]);
}

const BUSY = {
  'an endless pure loop': SPIN,
  'a loop that catches every failure': 'echo on; let go = { try { fail again } { |_| go } }; go',
  'a command': SLEEP,
  'a command that ignores the signal': STUBBORN,
  'a pipeline': `${SLEEP} | cat | cat`,
  'a wait for a worker': 'let h = spawn { sleep 300 }; echo on; await $h',
  'a flood of output': 'yes',
};

/** Each statement is quick, and together they take many seconds to compile. */
const HUGE_SOURCE = `echo ran\n${'let a = [n: 1]\n'.repeat(500_000)}`;

/** The type of each function is the square of the one before. */
const EXPLODING_SOURCE = `echo ran\nlet twin0 = { |x| return [a: $x, b: $x] }\n${Array.from(
  { length: 40 },
  (_, n) => `let twin${n + 1} = { |x| twin${n} !{twin${n} $x} }\n`,
).join('')}`;

const control: Check[] = [
  ...Object.entries(BUSY).map(
    ([name, source]): Check => ({
      law: 5,
      name: `a cancel ends ${name}, and not the session`,
      async run(bench) {
        const probe = await bench.attach();
        const { id } = await probe.started(source);
        probe.keepsOutput = false;
        await probe.ping();
        probe.cancel(id);
        await assertStopped(probe, id);
        assert.equal(await probe.value('return 1'), 1);
      },
    }),
  ),
  {
    law: 5,
    name: "a cancelled turn's processes are gone by its report",
    needs: ['same-machine'],
    async run(bench) {
      const probe = await bench.attach();
      const { id, line } = await probe.started(`sh -c 'trap "" INT TERM; sleep 300 & echo $$ $!; wait'`);
      probe.cancel(id);
      await assertStopped(probe, id);
      assert.deepEqual(
        line.split(' ').map((pid) => processInfo(Number(pid))),
        [undefined, undefined],
      );
    },
  },
  {
    law: 5,
    name: 'a cancel runs cleanup and spares detached workers',
    async run(bench) {
      const probe = await bench.attach();
      const worker = 'let h = spawn { sleep 0.3; return 7 }';
      const { id } = await probe.started(`${worker}; guard { () } { |_| ${SLEEP} } { |_ _| warn released }`);
      probe.cancel(id);
      await assertStopped(probe, id);
      assert.equal(String(probe.output(id, 'stderr')), 'released\n');
      assert.equal(await probe.value('await $h'), 7);
    },
  },
  {
    law: 5,
    name: 'a cancel that comes before its dispatch stops that turn alone, before it does anything',
    async run(bench) {
      const probe = await bench.attach();
      probe.cancel(probe.nextId + 1);
      assert.equal(await probe.value('return 1'), 1);
      await assertStopped(probe, probe.dispatch('echo ran; cd /dev'));
      assert.deepEqual([await probe.value('cwd'), probe.outputBytes], ['/', 0]);
    },
  },
  {
    law: 5,
    name: 'a cancel that comes after its report does nothing',
    async run(bench) {
      const probe = await bench.attach();
      const finished = probe.dispatch('return 1');
      const { id } = await probe.started('echo on; sleep 0.2');
      probe.cancel(finished);
      assert.equal((await probe.ran(id)).status, 0);
    },
  },
  {
    law: 5,
    name: 'several cancels give one report, with the strongest cause',
    async run(bench) {
      const probe = await bench.attach();
      const { id } = await probe.started(STUBBORN);
      for (const cause of ['interrupted', 'interrupted', 'terminated', 'interrupted'] as const)
        probe.cancel(id, cause);
      await assertStopped(probe, id, 'terminated', 143);
      assert.equal(await probe.value('return 1'), 1);
    },
  },
  {
    law: 5,
    name: 'of several cancels that come before their dispatch, the strongest is reported',
    async run(bench) {
      const probe = await bench.attach();
      for (const cause of ['interrupted', 'terminated', 'interrupted'] as const)
        probe.cancel(probe.nextId, cause);
      await assertStopped(probe, probe.dispatch('echo ran'), 'terminated', 143);
    },
  },
  {
    law: 5,
    name: 'a queued turn is cancelled at once, and those around it are not',
    async run(bench) {
      const probe = await bench.attach();
      const { id: running } = await probe.started(SLEEP);
      const [queued, last] = [probe.dispatch('echo ran; cd /dev'), probe.dispatch('cwd')];
      probe.cancel(queued);
      await assertStopped(probe, queued);
      assert.deepEqual(
        [probe.reportOf(running), probe.reportOf(last), probe.output(queued).length],
        [undefined, undefined, 0],
      );
      probe.cancel(running);
      assert.equal((await probe.ran(last)).value, '/');
    },
  },
  {
    law: 5,
    name: 'a cancel is heard behind a large dispatch',
    async run(bench) {
      const probe = await bench.attach();
      const id = probe.dispatch(SPIN, { bindings: entries({ x: Buffer.alloc(20 * 2 ** 20) }) });
      probe.cancel(id);
      await assertStopped(probe, id);
    },
  },
  {
    law: 5,
    name: 'a deadline and a cancel both reach a source that is still compiling',
    async run(bench) {
      const probe = await bench.attach();
      await assertStopped(probe, probe.dispatch(HUGE_SOURCE, { turnLimitMs: 20 }), 'timed-out', 124);
      const oneStatement = `echo ran; length [${'[n: 1], '.repeat(150_000)}]`;
      await assertStopped(probe, probe.dispatch(oneStatement, { turnLimitMs: 20 }), 'timed-out', 124);
      const before = probe.dispatch('return 1');
      const id = probe.dispatch(HUGE_SOURCE);
      await probe.report(before);
      await probe.ping();
      probe.cancel(id);
      await assertStopped(probe, id);
      assert.equal(probe.outputBytes, 0);
    },
  },
  {
    law: 5,
    name: 'a type that explodes is refused or meets its deadline',
    async run(bench) {
      const probe = await bench.attach();
      const report = await probe.report(probe.dispatch(EXPLODING_SOURCE, { turnLimitMs: 200 }));
      assert(report.kind === 'static' || report.timedOut, `it ended with status ${report.status}`);
      assert.deepEqual([await probe.value('return 1'), probe.outputBytes], [1, 0]);
    },
  },
  ...Object.entries({
    'a command': 'yes',
    'ral code': "let go = { echo 'a line of output that goes on and on and on'; go }; go",
    'surfaced values': `let go = { surface '${'x'.repeat(1000)}'; go }; go`,
  }).map(
    ([name, source]): Check => ({
      law: 5,
      name: `a flood from ${name} waits for credit, and a cancel is answered without any`,
      async run(bench) {
        const probe = await bench.attach();
        probe.givesCredit = false;
        const id = probe.dispatch(source);
        for (const windows of [1, 3]) {
          await probe.until('the window to fill', () => probe.outputBytes >= windows * OUTPUT_WINDOW_BYTES);
          await probe.linger();
          assert(probe.outputBytes < (windows + 1) * OUTPUT_WINDOW_BYTES, 'output went on without credit');
          if (windows === 1) probe.send({ type: 'control', kind: 'credit', bytes: 2 * OUTPUT_WINDOW_BYTES });
        }
        probe.cancel(id);
        await assertStopped(probe, id);
      },
    }),
  ),
];

/** Each fails unless it can reach a terminal. The second is a command's own attempt, which no check of paths sees. */
const TERMINAL_USES = ["echo '' >~ /dev/tty", "sh -c ': < /dev/tty'", "echo '' >~ /dev/../dev/tty"];

async function assertTerminal(
  probe: Probe,
  terminal: 'denied' | 'leased',
  isReachable: boolean,
): Promise<void> {
  for (const source of TERMINAL_USES) {
    const { status } = await probe.ran(probe.dispatch(source, { terminal }));
    assert.equal(status === 0, isReachable, `\`${source}\` gave status ${status} in a ${terminal} turn`);
  }
}

const terminal: Check[] = [
  {
    law: 6,
    name: 'a session attached with no endpoint has no terminal, whatever a turn asks',
    async run(bench) {
      const probe = await bench.attach();
      await assertTerminal(probe, 'denied', false);
      await assertTerminal(probe, 'leased', false);
      assert.equal(
        (await probe.ran(probe.dispatch("ask 'name? '", { terminal: 'leased' }))).outcome,
        'error',
      );
    },
  },
  {
    law: 6,
    name: "stdio alone does not grant the front-end's terminal",
    needs: ['descriptors'],
    run: async (bench) => assertTerminal((await bench.attachStdio('')).probe, 'leased', false),
  },
  {
    law: 6,
    name: 'a granted terminal is for Leased turns alone, and not for their workers',
    needs: ['terminal'],
    async run(bench) {
      const { probe } = await bench.attachStdio('', bench.subject.terminal);
      await assertTerminal(probe, 'leased', true);
      await assertTerminal(probe, 'denied', false);
      for (const source of TERMINAL_USES) {
        const id = probe.dispatch(`let h = spawn { ${source} }; await $h`, { terminal: 'leased' });
        assert.equal((await probe.ran(id)).outcome, 'error', source);
      }
    },
  },
];

const loss: Check[] = [
  {
    law: 9,
    name: 'when the front-end goes, the engine ends the turn and closes',
    async run(bench) {
      const probe = await bench.attach();
      await probe.started(SPIN);
      probe.hangUp();
      await probe.until('the engine to close the connection', () => probe.isClosed);
    },
  },
  {
    law: 9,
    name: "when the front-end goes, cleanup runs, and the turn's processes and the workers' end",
    needs: ['same-machine'],
    async run(bench) {
      const directory = bench.directory();
      const probe = await bench.attach({ cwd: directory, strays: { kind: 'leave' } });
      const worker = await probe.started(SLEEP, { mode: 'worker' });
      const turn = await probe.started(`guard { () } { |_| ${STUBBORN} } { |_ _| touch released }`);
      probe.dispatch('touch queued');
      probe.hangUp();
      for (const { line } of [worker, turn]) await bench.processEnds(Number(line));
      await probe.until('the engine to close the connection', () => probe.isClosed);
      assert.deepEqual(
        ['released', 'queued'].map((name) => existsSync(`${directory}/${name}`)),
        [true, false],
      );
    },
  },
  {
    law: 9,
    name: 'a front-end that goes in the middle of a flood leaves no process',
    needs: ['same-machine'],
    async run(bench) {
      const probe = await bench.attach();
      probe.givesCredit = false;
      const { line } = await probe.started("sh -c 'echo $$; exec yes'");
      await probe.until('the window to fill', () => probe.outputBytes >= OUTPUT_WINDOW_BYTES);
      probe.hangUp();
      await bench.processEnds(Number(line));
    },
  },
];

export const controlChecks = [...control, ...terminal, ...loss];
