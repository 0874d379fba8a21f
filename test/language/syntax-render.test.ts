import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { renderDiagnostic } from '../../src/language/render.ts';
import { createSource } from '../../src/language/source.ts';
import { nearest } from '../../src/language/suggest.ts';
import { compileError } from './syntax-support.ts';

/** Renders a diagnostic whose place is between « and ». */
function render(marked: string, { name = 'a.ral', code = 'R0001', message = 'no', color = false } = {}) {
  const source = createSource(name, marked.replace(/[«»]/g, ''));
  const span = { start: marked.indexOf('«'), end: marked.indexOf('»') - 1 };
  return renderDiagnostic({ code, message, source, span }, { color });
}

const excerpt = (marked: string) => render(marked).split('\n').slice(3, -1);

test('a diagnostic has its code, place, excerpt, related places and hints', () => {
  expect(renderDiagnostic(compileError('a > one\nb > two > three'), { color: false })).toBe(
    `error[P0007]: standard output is redirected twice
 --> test.ral:2:9
  |
2 | b > two > three
  |         ^
note: the first is here
 --> test.ral:2:3
  |
2 | b > two > three
  |   ^^^^^
hint: keep one of the two; \`tee\` copies output to several places
`,
  );
});

test('the underline follows tabs, wide characters and combining marks', () => {
  expect(excerpt('\ta «b»')).toEqual(['1 |     a b', '  |       ^']);
  expect(excerpt('日本 «語😀» x')).toEqual(['1 | 日本 語😀 x', '  |      ^^^^']);
  expect(excerpt('e\u0301 «e\u0301»')).toEqual(['1 | e\u0301 e\u0301', '  |   ^']);
  expect(render('😀 «b»')).toContain('a.ral:1:3');
});

test('a span over several lines shows its first and last', () => {
  expect(excerpt(`${'\n'.repeat(7)}f «{\n  a\n  b }» c`)).toEqual([
    ' 8 | f {',
    '   |   ^',
    '...',
    '10 |   b } c',
    '   |   ^^^',
  ]);
  expect(excerpt('«a\nb\n»c')).toEqual(['1 | a', '  | ^', '2 | b', '  | ^']);
});

test('the end of the input is shown after the last line', () => {
  expect(excerpt('a |«»')).toEqual(['1 | a |', '  |    ^']);
  expect(excerpt('a |\n«»')).toEqual(['1 | a |', '  |    ^']);
  expect(excerpt('«»')).toEqual([]);
});

test('a long line is shown around the place, in whole characters', () => {
  const [line = '', underline = ''] = excerpt(`${'a'.repeat(5000)}«XY»${'b'.repeat(5000)}`);
  expect(line).toMatch(/^1 \| …a{40}XYb{78}…$/);
  expect(underline.indexOf('^^')).toBe(line.indexOf('XY'));
  expect(render(`${'😀'.repeat(99)}a«X»${'😀'.repeat(99)}`)).not.toContain('\\u');
  expect(render(`«${'a'.repeat(5000)}»`).length).toBeLessThan(400);
});

test('control characters are spelled out wherever they come from', () => {
  expect(render('\x1b[2J «\u202e»', { name: 'a\nb', message: 'one\x07\ntwo\x9b' })).toBe(
    'error[R0001]: one\\x07\ntwo\\u{9B}\n --> a\\x0Ab:1:6\n  |\n1 | \\x1B[2J \\u{202E}\n  |         ^^^^^^^^\n',
  );
});

test('a W code is a warning, and colour changes no text', () => {
  const plain = render('«a»', { code: 'W0001' });
  const coloured = render('«a»', { code: 'W0001', color: true });
  expect(plain).toMatch(/^warning\[W0001\]: /);
  expect(coloured).not.toBe(plain);
  expect(stripVTControlCharacters(coloured)).toBe(plain);
});

test.each([
  ['colur', ['colour']],
  ['mpa', ['map']],
  ['From_JSON', ['from-json']],
  ['mix', ['max', 'min']],
  ['z', []],
  ['unrelated', []],
])('the names nearest to %s are %j', (word, expected) => {
  expect(nearest(word, ['min', 'max', 'map', 'x', 'colour', 'from-json', 'from-jsonl'])).toEqual(expected);
});
