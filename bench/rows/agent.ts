// The agent builtins under the default profile, against the programs that an agent would run instead.

import { strict as assert } from 'node:assert';
import { mkdirSync } from 'node:fs';
import { run } from '../bash-peers.ts';
import { type Contender, type Row, timed, type Workspace } from '../harness.ts';

const NEEDLES = 10;
const OPTIONS = { builtins: ['agent'], capabilities: 'reasonable' } as const;

const code = (seed: number, lines: number) =>
  Array.from({ length: lines }, (_, n) => `  const value${seed + n} = compute(${n}, 'item ${seed}');\n`).join(
    '',
  );

/** A repository of `count` files of 8 KB, twenty to a directory, of which ten have the needle. */
async function makeTree(workspace: Workspace, count: number): Promise<void> {
  for (let n = 0; n < count; n++) {
    const directory = `src/m${Math.floor(n / 400)}/d${Math.floor(n / 20)}`;
    mkdirSync(`${workspace.directory}/${directory}`, { recursive: true });
    workspace.file(
      `${directory}/f${n}.ts`,
      () => code(n, 170) + (n % (count / NEEDLES) ? '' : 'findMe42();\n'),
    );
  }
  workspace.file('.gitignore', () => 'node_modules/\ndist/\n*.log\n.env*\n/coverage\n**/*.tmp\n');
  await run('sh', ['-c', 'git init -q && git add .'], { cwd: workspace.directory });
}

function searchRow(id: string, count: number, regex: string, samples: number): Row {
  const peer = (name: string, program: string, ...args: string[]): Contender => ({
    name,
    needs: [program],
    start:
      ({ directory: cwd }) =>
      () =>
        timed(
          () => run(program, [...args, regex, '.'], { cwd }),
          ({ stdout }) => assert.equal(stdout.toString().split('\n').length, NEEDLES + 1),
        ),
  });
  return {
    id,
    work: `\`search\` ${count} files for \`${regex}\``,
    samples,
    ral: {
      name: 'ral',
      needs: ['git'],
      async start(workspace) {
        await makeTree(workspace, count);
        const session = await workspace.session(OPTIONS);
        return () =>
          timed(
            () => session.run('length !{search $regex .}', { bindings: { regex } }),
            ({ value }) => assert.equal(value, NEEDLES),
          );
      },
    },
    peers: [peer('grep -r', 'grep', '-rnE', '--exclude-dir=.git'), peer('git grep', 'git', 'grep', '-nE')],
  };
}

function editRow(id: string, size: string, lines: number, samples: number): Row {
  const contents = () => `${code(0, lines / 2)}mark0;\n${code(1, lines / 2)}`;
  return {
    id,
    work: `\`edit\` a file of ${size}`,
    samples,
    ral: {
      name: 'ral',
      async start(workspace) {
        workspace.file('ours', contents);
        const session = await workspace.session(OPTIONS);
        let n = 0;
        return () =>
          timed(
            () => session.run(`edit ours 'mark${n};' 'mark${++n};'`),
            ({ status }) => assert.equal(status, 0),
          );
      },
    },
    peers: [
      {
        name: 'sed -i',
        start(workspace) {
          const path = workspace.file('theirs', contents);
          let n = 0;
          return () =>
            timed(
              () => run('sed', ['-i', `s/mark${n};/mark${++n};/w /dev/stdout`, path]),
              ({ stdout }) => assert.equal(stdout.toString(), `mark${n};\n`),
            );
        },
      },
    ],
  };
}

export const rows: Row[] = [
  searchRow('agent-a', 100, 'findMe', 200),
  searchRow('agent-b', 10_000, 'findMe', 10),
  searchRow('agent-c', 10_000, '(find|seek)Me[0-9]+|TODO', 10),
  editRow('agent-d', '8 KB', 170, 200),
  editRow('agent-e', '20 MB', 400_000, 10),
];
