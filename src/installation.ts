// Where this package is on the disk. This file and every bundle lie one directory below its root.

import { fileURLToPath } from 'node:url';

export function installedPath(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}
