// Builds dist/: the programs, the library for `import` and `require`, and its types.

import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';

const common: BuildOptions = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
const commonJs: BuildOptions = { ...common, format: 'cjs', define: { 'import.meta.url': 'moduleUrl' } };
const MODULE_URL = "var moduleUrl = require('node:url').pathToFileURL(__filename).href;";

/** Between them, these touch what an ordinary run compiles, in both of the program's roles. */
const WARM_UP = String.raw`
  let describe = { |[name: name, size: size]| "$name: $[$size * 2 + 1]" }
  let count = { |n total| if $[$n == 0] { $total } else { count $[$n - 1] $[$total + $n] } }
  let rows = to-json [[name: 'a', size: !{count 3 0}]] | from-json
  let [first, ...rest] = map $describe !{filter { |row| $[$row[size] > 1 && not false] } $rows}
  let table = [:, key: !{int !{words $first}[1]}]
  let lines = echo $first | cat | fold-lines { |all line| [...$all, $line] } []
  within [dir: '.', env: [NAME: $first]] { cat < /dev/null > /dev/null 2>&1 ? fail unreachable }
  for $lines { |line| try { re-match '^a.*\d+' $line } { |error| raise $error } }
  let key = !{keys $table}[0]; let text = printf '%s' $table[$key]
`;

const MCP_WARM_UP = `\
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"build","version":"0"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`;

/**
 * A script for both sh and Node. sh takes `-c` itself, the call that ssh, scp and make use: that spares them
 * Node's start, and what Node does to their descriptors, ignored signals and limits.
 */
const RAL_SH = `#!/bin/sh
':' //; [ "$1" = -c ] && exec /bin/sh "$@"; exec node -- "$0" "$@"
process.argv[1] = __filename;
require('./ral.cjs');
`;

/** A bundle for src/cached-bundle.ts to run. Its cache is empty until a run records it. */
async function cachedBundle(name: string, options: BuildOptions): Promise<void> {
  const outfile = `dist/${name}.cjs`;
  await build({
    ...commonJs,
    ...options,
    outfile,
    // Without comments the bundle is ASCII, which V8 holds at one byte a character.
    minify: true,
    inject: ['src/os/clock.ts'],
    lineLimit: 200,
    legalComments: 'linked',
    supported: { 'dynamic-import': false },
    banner: { js: `(function (require, __filename, module) { 'use strict'; ${MODULE_URL}` },
    footer: { js: '})' },
  });
  // A regular expression's source is the one place where the bundler leaves other characters as they are.
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(outfile, readFileSync(outfile, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
  writeFileSync(`dist/${name}.cache`, '');
}

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  cachedBundle('program', { entryPoints: ['src/main.ts'] }),
  // Its engines are always children.
  cachedBundle('mcp', { entryPoints: ['src/mcp-main.ts'], external: ['./src/engine/serve.ts'] }),
  build({
    ...commonJs,
    entryPoints: ['src/launch.ts'],
    outfile: 'dist/ral.cjs',
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({
    ...commonJs,
    entryPoints: ['src/index.ts'],
    outfile: 'dist/index.cjs',
    banner: { js: `'use strict'; ${MODULE_URL}` },
  }),
  build({ ...common, entryPoints: ['src/index.ts'], outdir: 'dist', format: 'esm', splitting: true }),
]);
chmodSync('dist/ral.cjs', 0o755);
writeFileSync('dist/ral-sh.cjs', RAL_SH, { mode: 0o755 });

const recording = { PATH: process.env.PATH, RAL_RECORD_CODE_CACHE: '1' };
// The server's run records the program's cache too, so it goes first and that cache is then emptied.
execFileSync(process.execPath, ['dist/ral.cjs', 'mcp', '--profile', 'dangerous'], {
  env: recording,
  input: MCP_WARM_UP,
  stdio: ['pipe', 'ignore', 'inherit'],
});
writeFileSync('dist/program.cache', '');
for (const transport of ['identity', 'child']) {
  execFileSync(process.execPath, ['dist/ral.cjs', '--transport', transport, '-c', WARM_UP], {
    env: recording,
    stdio: 'inherit',
  });
}

if (!process.argv.includes('--no-types'))
  execFileSync('node_modules/.bin/tsc', ['-p', 'tsconfig.types.json'], { stdio: 'inherit' });
