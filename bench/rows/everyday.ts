// Everyday jobs as their users would write them: the scripts of the same name in ../everyday, start-up included.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { JOBS } from '../everyday/jobs.ts';
import { type Contender, type Row, script, type Workspace } from '../harness.ts';

const EXTENSIONS = { ral: 'ral', bash: 'sh', python3: 'py' };

/** The first contender to start in a workspace makes the files for all. */
const expectations = new WeakMap<Workspace, string>();

export const rows: Row[] = Object.entries(JOBS).map(([name, { work, tools = [], make }]) => {
  function prepare(workspace: Workspace): string {
    const { files, expected } = make();
    for (const [file, contents] of files) {
      const path = `${workspace.directory}/${file}`;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, contents);
    }
    expectations.set(workspace, expected);
    return expected;
  }
  function contender(language: keyof typeof EXTENSIONS): Contender {
    const source = readFileSync(
      new URL(`../everyday/${name}.${EXTENSIONS[language]}`, import.meta.url),
      'utf8',
    );
    const expecting = (expected: string) => script(language, { source, expected, withStartUp: true });
    const described = expecting('');
    return {
      name: described.name,
      needs: [...(described.needs ?? []), ...(language === 'bash' ? tools : [])],
      start: (workspace) => expecting(expectations.get(workspace) ?? prepare(workspace)).start(workspace),
    };
  }
  return {
    id: `everyday-${name}`,
    work,
    samples: 3,
    ral: contender('ral'),
    peers: [contender('bash'), contender('python3')],
  };
});
