// A program: runs the checks of the terminal's law in a process that has a terminal to withhold or grant.

import { openSync } from 'node:fs';
import { checks, runCheck } from '../../src/conformance/index.ts';
import { subjectOn } from './subjects.ts';

const subject = { ...(await subjectOn(process.argv[2])), terminal: openSync('/dev/tty', 'r+') };
for (const check of checks.filter(({ law }) => law === 6)) {
  console.log(
    await runCheck(check, subject).then(
      () => 'passed',
      (error) => `${check.name}: ${error.message}`,
    ),
  );
}
console.log('done');
process.stdin.resume();
