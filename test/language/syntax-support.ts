// Compiles source as far as the core language, and prints that as s-expressions for tests to compare.

import { CompileError } from '../../src/language/diagnostic.ts';
import { elaborate, type Names } from '../../src/language/elaborate/elaborate.ts';
import { createSource } from '../../src/language/source.ts';
import { parse } from '../../src/language/syntax/parser.ts';

const KNOWN = new Map<string, ReturnType<Names['classify']>>([
  ['echo', 'base'],
  ...['exit', 'quit', 'for', 'map', 'length'].map((name) => [name, 'builtin'] as const),
  ...['x', 'y', 'f', 'os', 'colour'].map((name) => [name, 'session'] as const),
]);

export const names: Names = {
  classify: (name) => KNOWN.get(name),
  all: () => KNOWN.keys(),
  isPrelude: (name) => name === 'map',
};

export function compile(text: string, path?: string) {
  const source = createSource('test.ral', text, path);
  return elaborate(source, parse(source), names, () => {});
}

function diagnosticOf(action: () => unknown) {
  try {
    action();
    return undefined;
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    return error.diagnostics[0];
  }
}

export const parseError = (text: string) => diagnosticOf(() => parse(createSource('test.ral', text)));
export const compileError = (text: string) => diagnosticOf(() => compile(text));
export const core = (text: string, path?: string) => compile(text, path).statements.map(show).join('; ');

function show(node): string {
  if (typeof node !== 'object') return String(node);
  if (Array.isArray(node)) return `[${node.map(show).join(' ')}]`;
  if (node.spread) return `...${show(node.value)}`;
  if (node.labelSpan) return `${node.label}:${show(node.value)}`;
  if (node.kind === 'string') return `'${node.value}'`;
  if (node.kind === 'int' || node.kind === 'bool') return String(node.value);
  if (node.kind === 'session') return `$${node.name}`;
  if (node.kind === 'bare') return node.base ? `base:${node.name}` : node.name;
  const { kind, span: _span, spread: _spread, ...fields } = node;
  const parts = Object.values(fields)
    .filter((field) => field !== undefined)
    .map(show);
  return [undefined, 'run', 'local', 'name'].includes(kind)
    ? parts.join(' ')
    : `(${[kind, ...parts].join(' ')})`;
}
