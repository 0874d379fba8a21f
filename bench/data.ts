// Repeatable test data.

export const generate = <T>(count: number, item: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => item(index));

/** A different 31-bit number for each index, in no useful order. */
export function scatter(index: number): number {
  const mixed = Math.imul(index + 1, 0x2c1b3c6d) & 0x7fffffff;
  return Math.imul(mixed ^ (mixed >>> 15), 0x297a2d39) & 0x7fffffff;
}
