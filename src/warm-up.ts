// Records the code caches for this Node, by running what people usually run. Each run adds to the one before.

import { execFileSync } from 'node:child_process';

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

function record(args: readonly string[], input?: string): void {
  const env = {
    PATH: '/usr/bin:/bin',
    LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH,
    RAL_RECORD_CODE_CACHE: '1',
  };
  execFileSync(process.execPath, [`${__dirname}/ral.cjs`, ...args], { env, input, cwd: '/' });
}

for (const transport of ['identity', 'child']) record(['--transport', transport, '-c', WARM_UP]);
record(['mcp', '--profile', 'dangerous'], MCP_WARM_UP);
