// Text as a ral string literal that reads back as that text.

import { skipCharacters } from './characters.ts';
import { convertText, withoutPause } from './text.ts';

/** What a terminal would obey rather than show, or would use to reorder the text around it. */
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const UNPRINTABLE_IN_LINE = new RegExp(`(?!\\n)${UNPRINTABLE.source}`, 'u');
const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\0': '\\0',
  '\x1b': '\\e',
};
const EXCERPT_LENGTH = 60;

/** In single quotes, fenced if need be. Source text cannot hold a CR, so that alone needs escapes. */
export function quote(text: string): string {
  if (text.includes('\r')) return quoteWithEscapes(text);
  const fence = '#'.repeat(fenceLength(text));
  return `${fence}'${text}'${fence}`;
}

/** On one line, and safe to show on a terminal. */
export function quoteVisibly(text: string): string {
  return text.search(UNPRINTABLE) < 0 ? quote(text) : quoteWithEscapes(text);
}

/** The start of `text`, for a message. */
export function excerpt(text: string): string {
  const end = skipCharacters(text, 0, EXCERPT_LENGTH);
  return quoteVisibly(text.slice(0, end)) + (end < text.length ? '…' : '');
}

/** As `quoteVisibly`, except that line feeds may stand for themselves. */
export function quoteOverLines(text: string): string {
  return UNPRINTABLE_IN_LINE.test(text) ? quoteWithEscapes(text) : quote(text);
}

export function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (c) => SHORT_ESCAPES[c] ?? `\\u{${c.charCodeAt(0).toString(16)}}`);
}

function quoteWithEscapes(text: string): string {
  const escaped = convertText(text, (part) => escapeUnprintable(part.replace(/[\\"$!]/g, '\\$&')));
  return `"${text.startsWith('~') ? '\\' : ''}${withoutPause(escaped)}"`;
}

/** One more than the longest run of `#` that touches a quote. */
function fenceLength(text: string): number {
  let length = 0;
  for (let at = text.indexOf("'"); at >= 0; at = text.indexOf("'", at + 1)) {
    let reach = 1;
    while (text[at - reach] === '#') reach++;
    length = Math.max(length, reach);
    reach = 1;
    while (text[at + reach] === '#') reach++;
    length = Math.max(length, reach);
  }
  return length;
}
