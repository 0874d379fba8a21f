// A front-end that stops reading its connection, and not only giving credit.

import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runCheck } from '../../src/conformance/index.ts';
import { OUTPUT_WINDOW_BYTES } from '../../src/protocol/limits.ts';
import { eventually, isRunning } from '../support/processes.ts';
import { bridgeSubject, subjectOn } from '../support/subjects.ts';

const FLOOD = `guard { () } { |_| sh -c 'echo $$ > pid.part; mv pid.part pid; exec yes' } { |_ _| warn releasing; touch released }`;
const subjects = { child: await subjectOn('child'), bridge: bridgeSubject() };

const bytesWritten = (pid) => Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);

describe.each(Object.keys(subjects))('over the %s transport', (name) => {
  const stalled = (options, use) => {
    const run = async (bench) => {
      const cwd = bench.directory();
      const { probe, stream } = bench.connectBytes();
      await bench.attach({ cwd }, probe);
      stream.pause();
      const id = probe.dispatch(FLOOD, options);
      await eventually(() => existsSync(`${cwd}/pid`)).toBe(true);
      const pid = Number(readFileSync(`${cwd}/pid`, 'utf8'));
      const released = () =>
        eventually(() => [isRunning(pid), existsSync(`${cwd}/released`)]).toEqual([false, true]);
      await use({ probe, stream, id, pid, released });
    };
    return runCheck({ run }, subjects[name]);
  };
  const filled = (pid) => eventually(() => bytesWritten(pid)).toBeGreaterThan(OUTPUT_WINDOW_BYTES);

  test('the writer is held back, a cancel is obeyed unread, and nothing is lost', () =>
    stalled({}, async ({ probe, stream, id, pid, released }) => {
      await filled(pid);
      probe.cancel(id);
      const next = probe.dispatch('return 1');
      await released();
      stream.resume();
      const { status, stdoutTotal } = await probe.ran(id);
      expect([status, probe.output(id).length]).toEqual([130, stdoutTotal]);
      expect(stdoutTotal).toBeLessThan(3 * OUTPUT_WINDOW_BYTES);
      expect((await probe.ran(next)).value).toBe(1);
    }));

  test('a deadline is kept', () =>
    stalled({ turnLimitMs: 2000 }, async ({ probe, stream, id, released }) => {
      await released();
      stream.resume();
      expect((await probe.ran(id)).status).toBe(124);
    }));

  test('after a detach the engine exits, though its last frames are never read', () =>
    stalled({}, async ({ probe, stream, pid, released }) => {
      await filled(pid);
      probe.send({ type: 'detach' });
      await released();
      await eventually(() => isRunning(probe.frames[0].pid)).toBe(false);
      probe.hangUp();
      stream.destroy();
    }));
});
