// For tests that start workers and must know where those have got to.

import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { testSession } from './sessions.ts';

/**
 * A session with three FIFOs. `cat never` runs until it is stopped, `cat gate` until a turn runs `release`,
 * and `reached` is for a worker to write its news to.
 */
export async function gatedSession(options) {
  const { session, directory } = await testSession(options);
  /** The value of a turn that must succeed. */
  const value = async (source, runOptions?) => {
    const report = await session.run(source, runOptions);
    expect(report.diagnostics.map(({ rendered }) => rendered)).toEqual([]);
    expect(report.status).toBe(0);
    return report.value;
  };
  await value("mkfifo never gate reached; let release = { to-string '' > gate }");
  return { session, directory, value };
}

/** Collects what a session emits under one name. */
export function eventsOf(session, name) {
  const events = [];
  session.on(name, (event) => events.push(event));
  return events;
}

/** A zombie has ended, though its new parent may be slow to reap it. */
export function isRunning(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return existsSync(`/proc/${pid}`);
  }
}
