/** Why ral cannot run on this system, if it cannot. */
export function unsupportedPlatform(): string | undefined {
  if (process.platform === 'linux' && (process.arch === 'x64' || process.arch === 'arm64')) return undefined;
  return `ral runs on Linux (x64 or arm64) with glibc 2.31 or later, and this is ${process.platform} on ${process.arch}`;
}
