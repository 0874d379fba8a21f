import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nameMatcher } from '../../../src/engine/files/name-pattern.ts';

const AS_REGEX = {
  a: 'a',
  b: 'b',
  '😀': '😀',
  '*': '.*',
  '?': '.',
  '[ab]': '[ab]',
  '[!a]': '[^a]',
  '[]a-c]': '[\\]a-c]',
  '{a,b*}': '(a|b.*)',
  '{,{?,ab}b}': '(|(.|ab)b)',
};

test('a pattern matches what its regex does, except names that start with a dot', () => {
  const parts = fc.array(fc.constantFrom(...Object.keys(AS_REGEX)), { minLength: 1, maxLength: 4 });
  const name = fc.string({ unit: fc.constantFrom(...'aab.]😀'), minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(parts, name, (pattern, text) => {
      const regex = new RegExp(`^(?!\\.)${pattern.map((part) => AS_REGEX[part]).join('')}$`, 'u');
      expect(nameMatcher(pattern.join(''))(text)).toBe(regex.test(text));
    }),
    { seed: 7, numRuns: 5000 },
  );
});

test('patterns that make a backtracking matcher run for ever are answered', () => {
  expect(nameMatcher(`${'*a'.repeat(100)}[b]`)('a'.repeat(255))).toBe(false);
  expect(nameMatcher(`${'{a,aa,}'.repeat(200)}[b]`)(`${'a'.repeat(254)}b`)).toBe(true);
});
