// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
// Everything it says goes to standard error, since `npm start` may be part of a pipeline.

import { execFileSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const npm = (...args) => execFileSync('npm', args, { stdio: ['ignore', 2, 2] });

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) npm('ci', '--include=dev');
const sources = readdirSync('src', { recursive: true }).map((path) => `src/${path}`);
if ([...sources, 'scripts/build.ts'].some((path) => modified(path) > modified('dist/types/index.d.ts')))
  npm('run', 'build');
