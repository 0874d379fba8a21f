// Control frames at every moment of a turn's life, and racing one another: more of law 5.

import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { OUTPUT_WINDOW_BYTES } from '../protocol/limits.ts';
import type { Check } from './check.ts';
import { assertStopped } from './control-checks.ts';
import type { Probe } from './probe.ts';
import { SLEEP, SPIN, STUBBORN } from './programs.ts';

type Steer = 'suspend' | 'resume' | 'resize';

function steer(probe: Probe, id: number, ...kinds: Steer[]): void {
  for (const kind of kinds)
    probe.send(
      kind === 'resize' ? { type: 'control', kind, columns: 100, rows: 30 } : { type: 'control', kind, id },
    );
}

/** Each brings a turn that would never end into one state, and gives its id. */
const STATES: Record<string, (probe: Probe) => Promise<number>> = {
  'has only just been sent': async (probe) => probe.dispatch(SPIN),
  'is compiling': async (probe) => {
    const id = probe.dispatch(`${'let a = [n: 1]\n'.repeat(100_000)}${SPIN}`);
    await probe.ping();
    return id;
  },
  'runs ral code': async (probe) => (await probe.started(SPIN)).id,
  'runs a command': async (probe) => (await probe.started(SLEEP)).id,
  'runs a pipeline': async (probe) => (await probe.started(`${SLEEP} | cat | cat`)).id,
  'starts command after command': async (probe) =>
    (await probe.started('echo on; let go = { ^true; go }; go')).id,
  'waits for a worker': async (probe) => (await probe.started('gather { spawn { sleep 300 }; echo on }')).id,
  'waits for credit': async (probe) => {
    probe.givesCredit = probe.keepsOutput = false;
    const id = probe.dispatch('yes');
    await probe.until('the window to fill', () => probe.outputBytes >= OUTPUT_WINDOW_BYTES);
    return id;
  },
};

const ORDERS: Steer[][] = [
  ['suspend'],
  ['suspend', 'suspend', 'resize'],
  ['resume', 'resize', 'suspend', 'resume', 'resume'],
];

const TICKING = {
  'ral code': 'let tick = { echo tick; range 0 20000; tick }; tick',
  'a command': "sh -c 'while :; do echo tick; sleep 0.005; done'",
};

export const steeringChecks: Check[] = [
  ...Object.entries(STATES).map(
    ([state, reach]): Check => ({
      law: 5,
      name: `suspend, resume and resize do not end a turn that ${state}, and a cancel still does`,
      async run(bench) {
        const probe = await bench.attach();
        for (const order of ORDERS) {
          const id = await reach(probe);
          steer(probe, id, ...order);
          await probe.ping();
          assert.equal(probe.reportOf(id), undefined, `the turn ended after ${order.join(', ')}`);
          probe.cancel(id);
          await assertStopped(probe, id);
          if (!probe.givesCredit) probe.send({ type: 'control', kind: 'credit', bytes: probe.outputBytes });
          probe.outputBytes = 0;
        }
        assert.equal(await probe.value('return 1'), 1);
      },
    }),
  ),
  ...Object.entries(TICKING).map(
    ([name, source]): Check => ({
      law: 5,
      name: `suspend holds ${name} still, and one resume undoes any number of them`,
      async run(bench) {
        const probe = await bench.attach();
        const { id } = await probe.started(source);
        steer(probe, id, 'suspend', 'suspend');
        await probe.linger();
        const written = probe.outputBytes;
        steer(probe, id, 'resize');
        steer(probe, id + 1, 'resume');
        await probe.linger();
        assert.equal(probe.outputBytes, written, 'the turn went on while it was suspended');
        steer(probe, id, 'resume');
        await probe.until('more output', () => probe.outputBytes > written);
        probe.cancel(id);
        await assertStopped(probe, id);
      },
    }),
  ),
  {
    law: 5,
    name: 'suspend and resume do nothing to a turn that is yet to come, queued or reported',
    async run(bench) {
      const probe = await bench.attach();
      steer(probe, probe.nextId, 'resume', 'resize', 'suspend');
      await probe.ping();
      const reported = probe.dispatch('return 1');
      await probe.ran(reported);
      const { id: running } = await probe.started(TICKING['ral code']);
      const queued = probe.dispatch('return 2');
      for (const id of [reported, queued]) steer(probe, id, 'resume', 'resize', 'suspend');
      await probe.linger();
      const written = probe.outputBytes;
      await probe.until('more output', () => probe.outputBytes > written);
      probe.cancel(running);
      assert.equal((await probe.ran(queued)).value, 2);
    },
  },
  {
    law: 5,
    name: 'a suspend cannot hold a turn that is already stopping',
    async run(bench) {
      const probe = await bench.attach();
      const { id } = await probe.started(`guard { () } { |_| ${STUBBORN} } { |_ _| warn released }`);
      probe.cancel(id);
      steer(probe, id, 'suspend', 'resize');
      await assertStopped(probe, id);
      assert.equal(String(probe.output(id, 'stderr')), 'released\n');
    },
  },
  {
    law: 5,
    name: 'a deadline and a detach each end a suspended turn',
    async run(bench) {
      const probe = await bench.attach();
      const limited = probe.dispatch(SLEEP, { turnLimitMs: 200 });
      steer(probe, limited, 'suspend');
      await assertStopped(probe, limited, 'timed-out', 124);
      const { id } = await probe.started(SLEEP);
      steer(probe, id, 'suspend');
      await probe.detach();
      assert.equal(probe.reportOf(id)?.status, 143);
    },
  },
  {
    law: 5,
    name: 'a turn that is suspended and resumed over and over loses nothing',
    async run(bench) {
      const probe = await bench.attach();
      const id = probe.dispatch('for !{range 0 30} { |n| echo $n | cat }');
      while (probe.reportOf(id) === undefined) {
        for (const kind of ['suspend', 'resume'] as const) {
          steer(probe, id, kind);
          await Promise.all([probe.ping(), delay(1)]);
        }
      }
      const lines = Array.from({ length: 30 }, (_, n) => `${n}\n`).join('');
      assert.deepEqual([(await probe.ran(id)).status, String(probe.output(id))], [0, lines]);
    },
  },
  ...Object.entries({
    'ral code': SPIN,
    'a command': SLEEP,
    'a turn that ends by itself': 'sleep 0.005',
  }).map(
    ([name, source]): Check => ({
      law: 5,
      name: `a cancel that races the deadline of ${name} gives one report, which agrees with itself`,
      async run(bench) {
        const probe = await bench.attach();
        const endings = ['interrupted 130 false', 'timed-out 124 true'];
        if (source !== SPIN && source !== SLEEP) endings.push('undefined 0 false');
        for (let cancelAtMs = 0; cancelAtMs < 16; cancelAtMs++) {
          const id = probe.dispatch(source, { turnLimitMs: 8 });
          await delay(cancelAtMs);
          probe.cancel(id);
          const { cause, status, timedOut } = await probe.ran(id);
          const ending = `${cause} ${status} ${timedOut}`;
          assert(endings.includes(ending), `its cause, status and timedOut are ${ending}`);
        }
        assert.equal(await probe.value('sleep 0.02; return 1'), 1);
      },
    }),
  ),
];
