// What a model is told of the sandbox and of ral.

import type { Confinement } from '../client/options.ts';

/** Each of these is run by the tests. */
export const RAL_EXAMPLES = [
  `let files = glob 'src/**/*.ts'; length $files`,
  'let package = from-json < package.json; echo "$package[name] in !{cwd}"',
  `map { |hit| "$hit[path]:$hit[line]" } !{search 'TODO|FIXME' src}`,
  'view src/main.ts 1 40',
  `edit src/main.ts 'const size = 1' #'const size = '2''#`,
  `write notes/plan.md 'exactly this text'`,
];

export const RAL_PRIMER = [
  'Run ral, a typed shell, in the same session as `bash`: they share the directory and exported variables, and `let` bindings last.',
  'Source is checked before any of it runs, the first failure stops it, and values are never split or globbed.',
  "`!{…}` gives a command's value or output, `$[…]` is arithmetic, 'single quotes' are literal, and #'…'# can hold them.",
  '`edit` replaces the one exact match, atomically; `search` respects .gitignore. `help` lists the names, and `explain NAME` describes one.',
  'Examples:',
  ...RAL_EXAMPLES,
].join('\n');

const REFUSAL = /Read-only file system|EROFS|the grant denies|denied by/;
const NO_NETWORK = /Network is unreachable|Could not resolve|name resolution|EAI_AGAIN|ENETUNREACH/;

export function describeSandbox({ sandboxed, writable, offline }: Confinement): string {
  if (!sandboxed) return 'Commands run with no sandbox.';
  const writes =
    writable === null ? '' : ` They can write only under ${writable.join(', ') || 'no directory'}.`;
  return `Commands run in a sandbox, which hides the user's other files.${writes}${offline ? ' There is no network.' : ''}`;
}

/** A program that the sandbox stops blames the disk or the network, and a model would set about mending those. */
export function sandboxHint(failure: string, { sandboxed, offline }: Confinement): string {
  if (!sandboxed || !(REFUSAL.test(failure) || (offline && NO_NETWORK.test(failure)))) return '';
  return '[The sandbox may be the cause. Only the user can widen it, by starting `ral mcp` with --allow-write DIR, --allow-read DIR or another --profile.]';
}
