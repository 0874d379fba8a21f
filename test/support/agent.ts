// A session with the `agent` builtins, in a directory that holds the given files.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { output } from './confinement.ts';
import { testSession } from './sessions.ts';

export async function agentSession(files = {}, options = {}) {
  const { session, directory } = await testSession({ builtins: ['agent'], ...options });
  const put = (name, contents) => {
    mkdirSync(dirname(`${directory}/${name}`), { recursive: true });
    writeFileSync(`${directory}/${name}`, contents);
  };
  for (const [name, contents] of Object.entries(files)) put(name, contents);
  const surfaced = [];
  const run = (source, bindings) =>
    session.run(source, { bindings, onSurface: (value) => surfaced.push(value) });
  return {
    session,
    directory,
    surfaced,
    put,
    run,
    read: (name, encoding = 'utf8') => readFileSync(`${directory}/${name}`, encoding),
    edit: (path, old, text) => run('edit $path $old $text', { path, old, text }),
    async search(regex, path = '.') {
      const turn = run('search $regex $path', { regex, path });
      await output(turn);
      return (await turn).value.map((found) => `${found.path}:${found.line}:${found.text}`);
    },
  };
}
