// Resource limits for children alone. posix_spawn cannot set any, so this process takes them on while it spawns.

import { checked, libc } from './libc.ts';

const RESOURCES = { 'stack-bytes': 3, 'core-bytes': 4, 'open-files': 7 } as const;

export type Resource = keyof typeof RESOURCES;

const getrlimit = libc<[number, BigUint64Array]>('int getrlimit(int resource, void *limits)');
const setrlimit = libc<[number, BigUint64Array]>('int setrlimit(int resource, void *limits)');

const chosen = new Map<Resource, { ours: BigUint64Array; theirs: BigUint64Array }>();

/** The soft limit, then the hard one. */
function limitsOf(resource: Resource): BigUint64Array {
  const limits = new BigUint64Array(2);
  checked(getrlimit(RESOURCES[resource], limits));
  return limits;
}

export function hardLimit(resource: Resource): bigint {
  return limitsOf(resource)[1] as bigint;
}

export function limitChildren(resource: Resource, soft: bigint): void {
  chosen.set(resource, { ours: limitsOf(resource), theirs: BigUint64Array.of(soft, hardLimit(resource)) });
}

export const hasChildLimits = (): boolean => chosen.size > 0;

export function withChildLimits<T>(spawn: () => T): T {
  if (!hasChildLimits()) return spawn();
  for (const [resource, { theirs }] of chosen) setrlimit(RESOURCES[resource], theirs);
  try {
    return spawn();
  } finally {
    for (const [resource, { ours }] of chosen) setrlimit(RESOURCES[resource], ours);
  }
}
