// What a person sees as one character: where it starts and ends, and how it is drawn.

import { eastAsianWidth } from 'get-east-asian-width';
import { lazy } from '../../../os/lazy.ts';

const segmenter = lazy(() => new Intl.Segmenter());

/** Two characters are never one grapheme unless one of them is among these. */
const JOINER =
  /[\p{M}\p{Cf}\p{Grapheme_Extend}\p{Emoji_Modifier}\p{RI}\u0d4e\u0e33\u0eb3\u1100-\u11ff\ua960-\ua97f\ud7b0-\ud7ff]/uy;
const FIRST_JOINER = 0x300;
/** The segmenter's cost grows with all the text that it is given, so it gets this much. */
const LONGEST_GRAPHEME = 64;

/** What a terminal would obey, would reorder text by, or would not show at all. */
const INVISIBLE = /^[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;
const EMOJI = /^(?:\p{Emoji_Presentation}|\p{Emoji}\ufe0f)/u;
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/u;
const TAB = '    ';

function joins(text: string, at: number): boolean {
  if (at >= text.length || text.charCodeAt(at) < FIRST_JOINER) return false;
  JOINER.lastIndex = at;
  return JOINER.test(text);
}

/** The end of the grapheme that starts at `at`. */
export function nextBoundary(text: string, at: number): number {
  if (at >= text.length) return text.length;
  const next = at + ((text.codePointAt(at) as number) > 0xffff ? 2 : 1);
  if (!joins(text, at) && !joins(text, next)) return next;
  const window = text.slice(at, at + LONGEST_GRAPHEME).replace(/[\ud800-\udbff]$/, '');
  return at + (segmenter().segment(window).containing(0) as Intl.SegmentData).segment.length;
}

/** The start of the grapheme that holds the unit before `at`. */
export function previousBoundary(text: string, at: number): number {
  const before = (end: number) => end - ((text.codePointAt(end - 2) ?? 0) > 0xffff ? 2 : 1);
  if (at <= 0) return 0;
  let start = before((text.codePointAt(at - 1) as number) > 0xffff ? at + 1 : at);
  while (start > 0 && (joins(text, start) || joins(text, before(start)))) start = before(start);
  for (let next = nextBoundary(text, start); next < at; next = nextBoundary(text, start)) start = next;
  return start;
}

/** The first boundary at or after `at`. */
export function snap(text: string, at: number): number {
  return at <= 0 ? 0 : at >= text.length ? text.length : nextBoundary(text, previousBoundary(text, at));
}

export type Glyph =
  | { readonly kind: 'itself'; readonly text: string; readonly width: number }
  /** Printable ASCII that stands for a character which must not reach the terminal. */
  | { readonly kind: 'stand-in'; readonly text: string };

export function glyphOf(grapheme: string): Glyph {
  const code = grapheme.codePointAt(0) as number;
  if (grapheme === '\t') return { kind: 'stand-in', text: TAB };
  if (code < 0x20 || code === 0x7f) return { kind: 'stand-in', text: `^${String.fromCharCode(code ^ 0x40)}` };
  if (INVISIBLE.test(grapheme)) return { kind: 'stand-in', text: `<${code.toString(16).toUpperCase()}>` };
  if (EMOJI.test(grapheme)) return { kind: 'itself', text: grapheme, width: 2 };
  let width = 0;
  for (const character of grapheme)
    if (!ZERO_WIDTH.test(character)) width += eastAsianWidth(character.codePointAt(0) as number);
  // A mark with nothing under it would land on the cell before.
  return width === 0
    ? { kind: 'itself', text: `◌${grapheme}`, width: 1 }
    : { kind: 'itself', text: grapheme, width };
}

export function* graphemes(text: string): Generator<string> {
  for (let at = 0, end = 0; at < text.length; at = end) {
    end = nextBoundary(text, at);
    yield text.slice(at, end);
  }
}

export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const grapheme of graphemes(text)) {
    const glyph = glyphOf(grapheme);
    width += glyph.kind === 'itself' ? glyph.width : glyph.text.length;
  }
  return width;
}

/** The length of the longest start of `text` that is no wider than `width`. */
export function lengthWithin(text: string, width: number): number {
  let length = 0;
  let room = width;
  for (const grapheme of graphemes(text)) {
    room -= widthOf(grapheme);
    if (room < 0) break;
    length += grapheme.length;
  }
  return length;
}
