// Text as Unicode scalar values, and the white space that separates words.

const SURROGATE = /[\ud800-\udfff]/;
const OTHER_SPACES = [0x1680, 0x2028, 0x2029, 0x202f, 0x205f, 0x3000];

/** Whether each UTF-16 unit is one character. V8 answers at once for Latin-1 text. */
export function isNarrow(text: string): boolean {
  return !SURROGATE.test(text);
}

/** The offset of the character after the one at `offset`. */
export function nextOffset(text: string, offset: number): number {
  return offset + ((text.charCodeAt(offset) & 0xfc00) === 0xd800 ? 2 : 1);
}

export function countCharacters(text: string): number {
  if (isNarrow(text)) return text.length;
  let count = 0;
  for (let offset = 0; offset < text.length; offset = nextOffset(text, offset)) count++;
  return count;
}

/** The offset `count` characters after `from`, or the end. */
export function skipCharacters(text: string, from: number, count: number): number {
  const ifNarrow = Math.min(from + count, text.length);
  if (count > 16 && isNarrow(text.slice(from, ifNarrow))) return ifNarrow;
  let offset = from;
  for (let i = 0; i < count && offset < text.length; i++) offset = nextOffset(text, offset);
  return offset;
}

/** Unicode's White_Space, which JavaScript's `\s` and `trim` are not. */
export function isSpace(unit: number): boolean {
  if (unit <= 0x20) return unit === 0x20 || (unit >= 9 && unit <= 13);
  if (unit < 0x1680) return unit === 0x85 || unit === 0xa0;
  return (unit >= 0x2000 && unit <= 0x200a) || OTHER_SPACES.includes(unit);
}

export function leadingSpace(text: string): number {
  let count = 0;
  while (count < text.length && isSpace(text.charCodeAt(count))) count++;
  return count;
}

export function trim(text: string): string {
  const start = leadingSpace(text);
  let end = text.length;
  while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}
