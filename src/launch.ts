// What `node` starts. It runs the bundled program from V8's cache of its compiled code, which the build
// records; a different V8 ignores the cache and compiles as usual.

import { readFileSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';

const filename = `${__dirname}/program.cjs`;
const cachePath = `${__dirname}/program.cache`;
const script = new Script(readFileSync(filename, 'latin1'), {
  filename,
  cachedData: readFileSync(cachePath),
});
if (process.env.RAL_RECORD_CODE_CACHE)
  process.on('exit', () => writeFileSync(cachePath, script.createCachedData()));
script.runInThisContext()(require, __filename);
