// A program in a sandbox, once the session is under way.

import { strict as assert } from 'node:assert';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { type Row, timed } from '../harness.ts';

const saidHi = ({ stdout }: { stdout: string | Buffer }) => assert.equal(stdout.toString(), 'hi\n');

export const rows: Row[] = [
  {
    id: '11',
    work: '`/bin/echo hi` under the profile `reasonable`',
    samples: 600,
    ral: {
      name: 'ral',
      needs: ['bwrap'],
      async start(workspace) {
        const session = await workspace.session({ capabilities: 'reasonable' });
        assert.equal((await session.run('/bin/test -w /usr')).status, 1);
        return () => timed(() => session.run('/bin/echo hi'), saidHi);
      },
    },
    peers: [
      {
        name: 'a fresh bubblewrap each time',
        must: 3,
        start({ directory }) {
          const mounts = [
            '--ro-bind',
            '/',
            '/',
            '--bind',
            directory,
            directory,
            '--dev',
            '/dev',
            '--proc',
            '/proc',
          ];
          const args = [...mounts, '--unshare-pid', '--unshare-ipc', '--unshare-uts', '/bin/echo', 'hi'];
          return () => timed(() => promisify(execFile)('bwrap', args), saidHi);
        },
      },
      {
        name: 'ral with no sandbox',
        async start(workspace) {
          const session = await workspace.session();
          return () => timed(() => session.run('/bin/echo hi'), saidHi);
        },
      },
    ],
  },
];
