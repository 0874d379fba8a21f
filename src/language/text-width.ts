// The width of text on a terminal.

import { eastAsianWidth } from 'get-east-asian-width';

/** In columns, for text that has no control character. */
export function widthOf(text: string): number {
  let total = 0;
  for (const character of text) {
    if (!/[\p{Mn}\p{Me}\p{Cf}]/u.test(character)) total += eastAsianWidth(character.codePointAt(0) as number);
  }
  return total;
}
