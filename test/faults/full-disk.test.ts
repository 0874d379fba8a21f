// Redirects onto a disk with no room.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openDescriptors } from '../support/processes.ts';
import { RAL, startProgram, testSession } from '../support/sessions.ts';
import { smallDisk } from '../support/small-disk.ts';

const WRITERS = {
  'a line of ral': ['echo new', /no space left/i],
  'a large value': ['to-string !{repeat 1000000 x}', /no space left/i],
  'an encoder': ['to-json !{range 0 100000}', /no space left/i],
  'a body that catches the failure': ['!{ attempt { to-lines !{range 0 100000} } }', /no space left/i],
  'a command': ['seq 100000', /exited with status 1/],
  'a pipeline': ['seq 100000 | cat', /exited with status 1/],
};

async function sessionOnDisk() {
  const disk = await smallDisk();
  const { session } = await testSession({ transport: 'child', cwd: disk.path });
  writeFileSync(`${disk.path}/kept`, 'old\n');
  return { disk, session };
}

test.each(['is full', 'fills'])(
  'when the disk %s, `>` fails and leaves the old file whole',
  async (state) => {
    const { disk, session } = await sessionOnDisk();
    await session.run('^true');
    const descriptors = openDescriptors(session.pid);
    if (state === 'is full') disk.fill();
    const names = readdirSync(disk.path);
    for (const [name, [source, cause]] of Object.entries(WRITERS).slice(state === 'fills' ? 1 : 0)) {
      for (const target of ['kept', 'fresh']) {
        const report = await session.run(`${source} > ${target}`);
        expect(report.error?.message, name).toMatch(cause);
        expect(readFileSync(`${disk.path}/kept`, 'utf8'), name).toBe('old\n');
        expect(readdirSync(disk.path), name).toEqual(names);
      }
    }
    expect(openDescriptors(session.pid)).toBe(descriptors);
    if (state === 'is full') disk.makeRoom();
    expect((await session.run('echo new > kept; from-line < kept')).value).toBe('new');
  },
);

test('`>>` and `>~` say that the disk is full, and `>>` keeps what was there', async () => {
  const { disk, session } = await sessionOnDisk();
  disk.fill();
  for (const redirect of ['>> kept', '>~ fresh']) {
    const report = await session.run(`to-lines !{range 0 100000} ${redirect}`);
    expect(report.error?.message).toMatch(/no space left/i);
  }
  expect(readFileSync(`${disk.path}/kept`, 'utf8')).toMatch(/^old\n/);
});

test('a script whose own output has no room fails, and says so', async () => {
  const disk = await smallDisk();
  disk.fill();
  const [enter, ...args] = disk.enter;
  const script = `"$0" "$1" -c 'echo lost' > ${disk.directory}/out`;
  const { status, stderr } = await startProgram(enter, [...args, 'sh', '-c', script, process.execPath, RAL])
    .ended;
  expect([status, stderr]).toEqual([1, expect.stringMatching(/standard output.*no space left/i)]);
});
