// Reading the program of a batch run.

import { isUtf8 } from 'node:buffer';
import { closeSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { readToEnd } from '../../os/descriptors.ts';
import { describeSystemError, isSystemError } from '../../os/libc.ts';
import { MAX_SOURCE_BYTES } from '../../protocol/limits.ts';
import { type ProgramSource, UsageError } from '../command-line.ts';

export function readScript(
  source: ProgramSource,
  cwd: string,
): { name: string; text: string; path?: string } {
  if (source.kind === 'text') return { name: '<command>', text: source.text };
  if (source.kind === 'file')
    return { name: source.path, text: readText(source.path, source.path), path: resolve(cwd, source.path) };
  return { name: '<stdin>', text: readText(0, 'standard input') };
}

function readText(file: string | number, name: string): string {
  let bytes: Buffer;
  try {
    const fd = typeof file === 'string' ? openSync(file, 'r') : file;
    bytes = readToEnd(fd, MAX_SOURCE_BYTES);
    if (fd !== file) closeSync(fd);
  } catch (error) {
    throw isSystemError(error)
      ? new UsageError(`cannot read ${name}: ${describeSystemError(error)}`, 1)
      : error;
  }
  if (bytes.length > MAX_SOURCE_BYTES)
    throw new UsageError(
      `cannot read ${name}: it is too large: the limit is ${MAX_SOURCE_BYTES / 2 ** 20} MiB`,
      1,
    );
  const hasWideMark = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff);
  if (hasWideMark || bytes.subarray(0, 2).includes(0)) {
    throw new UsageError(
      `cannot read ${name}: it looks like UTF-16; save it as UTF-8, or convert it with \`iconv -f UTF-16 -t UTF-8\``,
      1,
    );
  }
  if (isUtf8(bytes)) return bytes.toString();
  const line =
    1 +
    bytes
      .toString('latin1')
      .split('\n')
      .findIndex((text) => !isUtf8(Buffer.from(text, 'latin1')));
  throw new UsageError(
    `cannot read ${name}: line ${line} is not UTF-8; save it as UTF-8, or convert it with \`iconv -f LATIN1 -t UTF-8\``,
    1,
  );
}
