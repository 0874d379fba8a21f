// Giving a file new contents: all of them or, after a failure or a cancel, none.

import { writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { closeWrittenFile } from '../../os/spawn.ts';
import { context } from '../context.ts';
import { shownPath } from '../files/directory.ts';
import * as disk from '../files/disk.ts';
import { recordingWrite } from '../forms/audit.ts';
import { fail, orFail } from '../halt.ts';
import { Replacement } from '../io/replacement.ts';
import { poll } from '../machine/fiber.ts';
import { reserve } from '../machine/heap.ts';
import { SUSPEND, spend } from '../machine/registers.ts';
import type { Steps } from '../machine/steps.ts';
import { anchorPath } from '../paths.ts';
import { Dict } from '../values/dict.ts';
import { Variant } from '../values/value.ts';
import { PART_BYTES } from './text-file.ts';

export function* write(path: string, text: string): Steps {
  const what = `write: ${shownPath(path)}`;
  if (path === '' || path.endsWith('/')) fail(`${what}: it does not name a file`);
  reserve(text.length * 3);
  const bytes = Buffer.from(text);
  orFail(what, () => makeDirectories(dirname(anchorPath(path, context().shell))));
  yield* save(what, path, [bytes], () => true);
  return context().surface(new Variant('wrote', Dict.record({ path, bytes: bytes.length })));
}

function makeDirectories(path: string): void {
  if (disk.glance(path) !== 'missing') return;
  makeDirectories(dirname(path));
  disk.makeDirectory(path);
}

/** `isWanted` is asked at the last moment, with no pause between its answer and the change. Gives that answer. */
export function* save(
  what: string,
  path: string,
  pieces: readonly Buffer[],
  isWanted: () => boolean,
): Steps<boolean> {
  const record = recordingWrite(anchorPath(path, context().shell), 'replace');
  let outcome: Parameters<typeof record>[0] = 'failed';
  try {
    const saved = yield* replace(what, path, pieces, isWanted);
    outcome = saved ? 'committed' : 'aborted';
    return saved;
  } finally {
    record(outcome);
  }
}

function* replace(
  what: string,
  path: string,
  pieces: readonly Buffer[],
  isWanted: () => boolean,
): Steps<boolean> {
  const replacement =
    orFail(what, () => Replacement.begin(path)) ?? fail(`${what}: it is not a regular file`);
  try {
    let position = 0;
    for (const piece of pieces) {
      for (let at = 0; at < piece.length; at += PART_BYTES) {
        const part = piece.subarray(at, at + PART_BYTES);
        orFail(what, () => writeAt(replacement.fd, part, position));
        position += part.length;
        if (spend(part.length >> 6)) yield SUSPEND;
      }
    }
    poll();
    if (!isWanted()) return false;
    orFail(what, () => replacement.commit());
    return true;
  } finally {
    closeWrittenFile(replacement.fd);
    replacement.discard();
  }
}

function writeAt(fd: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; )
    done += writeSync(fd, bytes, done, bytes.length - done, position + done);
}
