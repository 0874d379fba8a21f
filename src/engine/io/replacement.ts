// The file behind `>`: written aside, and renamed over its target only when it is complete.

import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { describeSystemError, isSystemError } from '../../os/libc.ts';
import { nameFile, openUnnamedFile } from '../../os/unnamed-file.ts';
import { type Reached, reach } from '../grants/guard.ts';
import { fail } from '../halt.ts';

export class Replacement {
  private constructor(
    readonly fd: number,
    private readonly written: string,
    private readonly target: string,
    private readonly temporary: string,
    private named: boolean,
    private readonly release: () => void,
  ) {}

  /** Undefined for a device, a FIFO or the like, which can only be written in place. Throws system errors. */
  static begin(written: string): Replacement | undefined {
    const reached = reach('write', written);
    let replacement: Replacement | undefined;
    try {
      replacement = Replacement.at(reached, written);
      return replacement;
    } finally {
      if (replacement === undefined) reached.release();
    }
  }

  private static at({ path, isFinal, release }: Reached, written: string): Replacement | undefined {
    const old = (isFinal ? fs.lstatSync : fs.statSync)(path, { throwIfNoEntry: false });
    if (path.endsWith('/') || (old && !old.isFile())) return undefined;
    // The rename would otherwise replace a file that its owner has made read-only.
    if (old) fs.accessSync(path, fs.constants.W_OK);
    const target = isFinal ? path : finalTarget(path);
    const temporary = `${dirname(target)}/.ral-${Math.random().toString(36).slice(2)}.tmp`;
    const open = () => openAside(temporary, old ? 0o600 : 0o666);
    const { fd, named } = old ? replacing(written, open) : open();
    const replacement = new Replacement(fd, written, target, temporary, named, release);
    if (old) replacement.resemble(old);
    return replacement;
  }

  commit(): void {
    if (!this.named) nameFile(this.fd, this.temporary);
    this.named = true;
    replacing(this.written, () => fs.renameSync(this.temporary, this.target));
    this.named = false;
  }

  /** Discards the new contents unless they were committed. The caller closes `fd`. */
  discard(): void {
    if (this.named) fs.rmSync(this.temporary, { force: true });
    this.release();
  }

  private resemble(old: fs.Stats): void {
    // Only root may give a file away, and some file systems have neither owners nor modes.
    for (const change of [
      () => fs.fchownSync(this.fd, old.uid, old.gid),
      () => fs.fchmodSync(this.fd, old.mode & 0o7777),
    ]) {
      try {
        change();
      } catch (error) {
        if (!isSystemError(error)) throw error;
      }
    }
  }
}

/** Without a name, where the file system allows that. */
function openAside(temporary: string, mode: number): { fd: number; named: boolean } {
  try {
    return { fd: openUnnamedFile(dirname(temporary), mode), named: false };
  } catch (error) {
    if (!isSystemError(error, 'ENOTSUP')) throw error;
    return { fd: fs.openSync(temporary, 'wx', mode), named: true };
  }
}

/** Some files can be written but not replaced: one in a closed directory or under /proc, or a mount point. */
function replacing<T>(written: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    if (!isSystemError(error, 'EACCES', 'EPERM', 'EROFS', 'EBUSY', 'ENOENT')) throw error;
    return fail(
      `cannot write \`${written}\`: ${describeSystemError(error)}`,
      '`>` puts a new file in its place; `>~` writes into the one that is there',
    );
  }
}

/** Follows links, also to a name that does not exist yet. The `stat` before it has ruled out a loop. */
function finalTarget(path: string): string {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  const link = fs.readlinkSync(path);
  return finalTarget(link.startsWith('/') ? link : `${dirname(path)}/${link}`);
}
