// Builds the package when npm installs or packs it. For a global install from git, npm puts the tools for the
// build in the wrong place, so they are fetched here.

import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const npm = (...args) =>
  execFileSync('npm', [...args, '--global=false', '--prefix=.'], { stdio: ['ignore', 2, 2] });

if (!existsSync('node_modules/.bin/tsx')) npm('ci', '--include=dev', '--ignore-scripts');
npm('run', 'build');
