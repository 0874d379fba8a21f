// Runs a bundle from V8's cache of its compiled code, which the build records. A different V8 ignores the cache
// and compiles as usual.

import { readFileSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';

/** `stem` is the path of the bundle and of its cache, less the extension. Gives what the bundle exports. */
export function runBundle<Exports>(stem: string): Exports {
  const filename = `${stem}.cjs`;
  const cachePath = `${stem}.cache`;
  const script = new Script(readFileSync(filename, 'latin1'), {
    filename,
    cachedData: readFileSync(cachePath),
  });
  if (process.env.RAL_RECORD_CODE_CACHE)
    process.on('exit', () => writeFileSync(cachePath, script.createCachedData()));
  const module = { exports: {} as Exports };
  script.runInThisContext()(require, filename, module);
  return module.exports;
}
