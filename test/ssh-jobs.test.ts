// The job-control tests, through a real OpenSSH server.

import { test } from 'vitest';
import { reachEnginesVia } from './support/shell.ts';
import { NO_SSHD, startSshd, WHY_NO_SSHD } from './support/sshd.ts';

if (NO_SSHD) test('job control over ssh', ({ skip }) => skip(WHY_NO_SSHD));
else {
  reachEnginesVia((await startSshd()).via);
  await import('./shell-jobs.test.ts');
}
