// What crosses from one unit to another: schemes between turns, modules, hooks, and types that grow too large.

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  hookParameterShapes,
  parseSignature,
  sameScheme,
  schemeOfData,
  showScheme,
} from '../../src/language/check/index.ts';
import { refusals, Session, typeOf } from './check-support.ts';

function sessionAfter(...turns: string[]) {
  const session = new Session();
  for (const turn of turns) session.run(turn);
  return session;
}

const schemeOf = (program: string) => sessionAfter(program).schemes.get('a');
const readmitted = (session: Session, turn: string) => session.run(turn).readmissions.map(({ name }) => name);
const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('\n');

describe('signatures', () => {
  test.each([
    ['String', 'Returns String'],
    ['String -> Unit', '∀ν. String → Command[ν] Unit'],
    ['a -> Command where a: data', '∀α:data. α → Command'],
    ['a -> b -> Returns a where a: number, b: scalar', '∀α:number β:scalar. α → β → Returns α'],
    ['Handle (Command[g] a) -> Command[g] a', '∀α ν. Handle (Command[ν] α) → Command[ν] α'],
    ['[name: String, ...r] -> Map [Bytes]', '∀ρ. [name: String, ...ρ] → Returns (Map [Bytes])'],
    ['<`some a | `none> -> <`timed-out | ...r>', '∀α ρ. <`none | `some α> → Returns <`timed-out | ...ρ>'],
    ['FileKind', 'Returns <`dir | `file | `other | `symlink>'],
  ])('%s', (signature, shown) => expect(showScheme(parseSignature(signature))).toBe(shown));

  test.each(['', 'Strin', '[a', 'a -> b where c: data', 'a where a: text', 'Command[a] a', 'Int Int'])(
    'refuses %j',
    (signature) => expect(() => parseSignature(signature)).toThrow(SyntaxError),
  );

  test('`Report` is the type of an audit', () => {
    expect(sameScheme(parseSignature('Report Int'), schemeOf('let a = { audit { 1 } }'))).toBe(true);
  });
});

describe('schemes', () => {
  test('of scalars and their lists are shared', () => {
    expect(schemeOf('let a = 1')).toBe(schemeOf('let a = length []'));
    expect(schemeOf('let a = [x]')).toBe(schemeOfData({ list: 'string' }));
  });

  test.each([
    ['let a = { |x| $x }', 'let a = { |y| identity $y }', true],
    ['let a = [x: 1, y: []]', 'let a = [y: [], x: 2]', true],
    ['let a = { |x| [$x, [$x]] }', 'let a = { |x| [[$x], $x] }', true],
    ['let a = [x: 1]', 'let a = [y: 1]', false],
    ['let a = { |x y| [$x] }', 'let a = { |x y| [$y] }', false],
    ['let a = { |x y| [$x, $y]; 1 }', 'let a = { |x y| 1 }', false],
    ['let a = { |x| str $x }', 'let a = { |x| "$x" }', false],
    ['let a = { ls }', 'let a = { () }', false],
    ['let a = from-csv', 'let a = []', false],
  ])('%s and %s are the same: %s', (first, second, same) => {
    expect(sameScheme(schemeOf(first), schemeOf(second))).toBe(same);
    expect(sameScheme(schemeOf(second), schemeOf(first))).toBe(same);
  });

  test('keep their polymorphism and their grade in later turns', () => {
    const session = sessionAfter('let id = { |x| $x }; let list = { ls }');
    expect(session.type('let p = [a: !{id 1}, b: !{id x}, c: !{list}]')).toBe(
      '[a: Int, b: String, c: String]',
    );
  });

  test('are not changed by the turns that use them', () => {
    const session = sessionAfter(
      'let r = [a: [], f: { |x| $x[k] }]; let d = from-json; let t = { |m| [$m, [$m]] }',
    );
    const before = structuredClone(session.schemes);
    session.run('echo $[$r[a] == [1]] !{$r[f] [k: 1, l: 2]} $d[x][0]; t []');
    session.errors('upper $r; t 1; to-json $r');
    expect(session.schemes).toEqual(before);
  });
});

describe('decoded data', () => {
  test('has one type for the whole unit', () => {
    expect(typeOf('let d = from-json; upper $d[a]; let e = $d')).toBe('[a: String, ..._ρ]');
    expect(typeOf('let a = from-json; let b = $a; length $b; let c = $a')).toBe('[_α]');
    expect(refusals('let d = from-json; upper $d; length $d')).toEqual(['T0010 $d']);
    expect(refusals('let read = { from-json }; upper !{read}; length !{read}')).toEqual(['T0010 !{read}']);
    expect(refusals('let read = $from-json; upper !{read}; length !{read}')).toEqual(['T0010 !{read}']);
  });

  test('is checked apart at each mention', () => {
    expect(refusals('echo !{env}[HOME]; keys !{env}')).toEqual([]);
  });

  test('is never a block, a handle or a command', () => {
    expect(refusals('let d = from-json; $d[f] 1')).toEqual(['T0011 $d[f]']);
    expect(refusals('let d = from-json; await $d')).toEqual(['T0003 $d']);
    expect(refusals('if true { from-json } else { ls }')).toEqual(['T0031 ls']);
  });

  test('is admitted again by a turn that asks something new of it', () => {
    const session = sessionAfter('let d = from-json; upper $d[a]; let n = 1');
    expect(readmitted(session, 'upper $d[a]; to-json $d; echo $n')).toEqual([]);
    expect(readmitted(session, 'upper $d[b]; upper $d[c]')).toEqual(['d']);
    expect(readmitted(session, 'length $d[b]')).toEqual(['d']);
    expect(session.refusals('upper $d[b]; length $d[b]')).toEqual(['T0010 $d[b]']);
    expect(session.refusals('length $d[a]')).toEqual(['T0010 $d[a]']);
  });

  test('keeps its kind between turns', () => {
    expect(sessionAfter('let d = from-json; echo "$d"').refusals('length $d')).toEqual(['T0003 $d']);
  });

  test.each([
    'let f = { from-json }',
    'let d = from-json; let f = { |x| $[$x == $d] }',
    'let d = from-json; let f = spawn { $d }',
    'let d = from-json; let f = [now: $d, later: { $d }]',
    'let d = from-json; upper $d[a]; let f = { $d }',
  ])('cannot be left undecided beneath a block or a handle: %s', (turn) => {
    expect(sessionAfter(turn).refusals('let g = $f; let h = $f')).toEqual(['T0060 $f']);
  });

  test('may sit beside a decided block, or be decided by the turn that reads it', () => {
    expect(
      readmitted(sessionAfter('let f = [x: !{from-json}, g: { |y| $y }]'), 'upper !{$f[g] $f[x]}'),
    ).toEqual(['f']);
    expect(sessionAfter('let f = { from-json }; upper !{f}').type('let s = f')).toBe('String');
  });

  test('includes what a host seeds', () => {
    const session = new Session();
    session.schemes.set('v', schemeOfData({ variant: [['ok', { record: [['n', 'int']] }]] }));
    session.schemes.set('xs', schemeOfData({ list: 'unknown' }));
    expect(readmitted(session, 'case $v [`ok: { |r| $r[n] }, `err: { |_| length $xs }]')).toEqual([]);
    expect(readmitted(session, 'map $upper $xs')).toEqual(['xs']);
  });
});

describe('modules', () => {
  const importing = (module: string) => {
    const session = new Session();
    session.modules.set('m.ral', module);
    return session;
  };

  test('export a closed record of polymorphic names', () => {
    const session = importing('let id = { |x| $x }; let _own = 1; let n = 2');
    expect(session.type("let m = use 'm.ral'; let p = [a: !{$m[id] 1}, b: !{$m[id] x}]")).toBe(
      '[a: Int, b: String]',
    );
    expect(session.refusals('echo $m[_own]')).toEqual(['T0020 $m[_own]']);
  });

  test.each([
    ['let d = from-json', ['T0061 d']],
    ['let read = { [!{env}] }', ['T0061 read']],
    ['let _d = from-json; let port = $[$_d[port] + 1]', []],
    ['let d = from-json; let d = 1', []],
    ['let read = { from-json }; upper !{read}', []],
  ])('%s', (module, expected) =>
    expect(new Session().refusals(module, { kind: 'module' })).toEqual(expected),
  );
});

describe('hooks', () => {
  const signatures = ['[src: String, status: Int] -> Unit', 'Returns String'].map(parseSignature);
  const role = { kind: 'hook', description: 'the hook', signatures };

  test.each([
    ['{ |event| echo $event[src] }', []],
    ['let f = { cwd }; $f', []],
    ['{ |event| echo $event[line] }', ['T0062 { |event| echo $event[line] }']],
    ['ls', ['T0062 ls']],
    ['let f = { cwd }', ['T0062 let f = { cwd }']],
    ['', ['T0062 ']],
    ['{ upper 1 }', ['T0010 1']],
  ])('%j', (source, expected) => expect(new Session().refusals(source, role)).toEqual(expected));

  test('keep their own type, which gives the shapes of their parameters', () => {
    const { result } = new Session().run('{ |event| cd $event[src] }', role);
    expect(showScheme(result)).toBe('∀ρ ν. [src: String, ...ρ] → Command[ν] Unit');
    expect(hookParameterShapes(result)).toMatchObject([{ labels: ['src'], members: [{ kind: 'string' }] }]);
  });

  test('decide the shape of what they decode', () => {
    const { boundaries } = new Session().run('{ from-json }', role);
    expect([...boundaries.values()]).toMatchObject([{ kind: 'string' }]);
  });
});

describe('size', () => {
  test('types that double without unknowns stay shared, and print briefly', () => {
    const doubling = `let a = 1; let b = 1\n${lines(200, () => 'let a = [x: $a, y: $a]; let b = [x: $b, y: $b]')}`;
    const session = sessionAfter(doubling);
    expect(sameScheme(session.schemes.get('a'), session.schemes.get('b'))).toBe(true);
    expect(showScheme(session.schemes.get('a')).length).toBeLessThan(3000);
    const [error, ...others] = session.errors('echo $[$a == $b]; upper $a');
    expect([error.message.length < 300, others]).toEqual([true, []]);
  });

  test.each([
    ['values', `let a = []\n${lines(60, () => 'let a = [x: $a, y: $a]')}`],
    [
      'functions',
      `let f0 = { |x| [a: $x, b: $x] }\n${lines(40, (i) => `let f${i + 1} = { |x| f${i} !{f${i} $x} }`)}`,
    ],
    ['depth', `let a = []\n${lines(5000, () => 'let a = [$a]')}`],
    ['indexes', `{ |r| $r${'[a]'.repeat(900)} }`],
  ])('exploding %s are refused', (_, program) => {
    expect(new Session().errors(program).map(({ code }) => code)).toEqual(['T0004']);
  });

  test('a scheme that doubles each turn is refused, and the session goes on', () => {
    const session = sessionAfter('let a = []');
    const codes = Array.from({ length: 20 }, () => session.errors('let a = [x: $a, y: $a]')[0]?.code);
    expect(new Set(codes)).toEqual(new Set([undefined, 'T0004']));
    expect(session.type('let b = 1')).toBe('Int');
  });

  test('long programs and wide types check', () => {
    const wide = lines(5000, (i) => `f${i}: ${i},`);
    expect(typeOf(`let r = [${wide}]\nlet g = { |r| [...$r, f7: x] }\nlet s = !{g $r}[f4999]`)).toBe('Int');
    expect(typeOf(`let d = from-json\n${lines(5000, (i) => `let s = upper $d[f${i}]`)}`)).toBe('String');
    expect(typeOf(`let n = length [${lines(5000, (i) => `\`t${i},`)}]`)).toBe('Int');
    expect(typeOf(`let n = $[${'1 + '.repeat(900)}1]`)).toBe('Int');
  });

  test('a poll can end a check in the middle of a statement', () => {
    let polls = 0;
    const poll = () => {
      if (++polls > 2) throw new RangeError('deadline');
    };
    expect(() => new Session().run(`[${'1, '.repeat(50_000)}]`, undefined, poll)).toThrow('deadline');
  });
});

test('the order of independent statements changes neither the verdict nor what is captured', () => {
  const statements = [
    'let a = !$f',
    'let b = f 1',
    'let c = !$g; upper $c',
    'let d = g $x',
    '!$f',
    'if true { !$f } else { ls }',
    'if true { !$f } else { () }',
    'if true { !$g } else { $x }',
    'if true { !$f } else { $g }',
    'if true { g 1 } else { ls }',
    '[$f, $g]',
    '[$f, $upper]',
    '[$x, ()]',
    'echo $x',
    'echo "!{g $x}"',
    'let e = $[$x + $x]',
    '!$g > out',
    'let h = { let y = !$f; [$y] }; h',
  ];
  const outcome = (body: string[]) => {
    const text = `let k = { |f g x| ${body.join('; ')}; () }`;
    if (refusals(text).length > 0) return 'refused';
    const { captures, schemes } = new Session().run(text);
    const captured = [...captures].map(({ comp }) => text.slice(comp.span.start, comp.span.end));
    return [captured.sort(), showScheme([...schemes.values()][0])];
  };
  const body = fc.shuffledSubarray(statements, { minLength: 2, maxLength: 5 });
  fc.assert(
    fc.property(body, (chosen) => {
      expect(outcome(chosen.toReversed())).toEqual(outcome(chosen));
    }),
    { seed: 7, numRuns: 600 },
  );
});
