// A program that the sandbox stops blames the disk or the network, and a model would set about mending those.

import type { Confinement } from '../client/options.ts';

const REFUSAL =
  /: Read-only file system|EROFS: |\.git\/.*: Device or resource busy|the grant denies|denied by/;
const NO_NETWORK = /Network is unreachable|Could not resolve|name resolution|EAI_AGAIN|ENETUNREACH/;
/** What `objects/info/alternates` names is never shown unasked, since a confined program can write that file. */
const BORROWED_OBJECTS = /unable to normalize alternate object path|check \.git\/objects\/info\/alternates/;
/** A refusal is among the last things that a command says, whatever status a `| tail` gives it. */
const LAST_WORDS = 2000;

/** `program` is how the user starts this front-end. Empty if nothing in the answer points to the sandbox. */
export function sandboxHint(answer: string, { sandboxed, offline }: Confinement, program: string): string {
  if (!sandboxed) return '';
  const end = answer.slice(-LAST_WORDS);
  if (BORROWED_OBJECTS.test(end))
    return `[The repository is likely sound: it borrows objects from a directory that the sandbox hides. Only the user can show it, by starting \`${program}\` with --allow-read and that directory.]`;
  if (!REFUSAL.test(end) && !(offline && NO_NETWORK.test(end))) return '';
  return `[The sandbox may be the cause. Only the user can widen it, by starting \`${program}\` with --allow-write DIR, --allow-read DIR or another --profile.]`;
}
