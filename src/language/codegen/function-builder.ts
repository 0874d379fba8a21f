// One JavaScript function that can stop part-way and be entered again:
//
//     function f(resumed, a) {
//       var at = 0, result, b;
//       if (resumed !== null) { at = resumed.at; result = resumed.result; a = …; b = …; }
//       run: for (;;) switch (at) {
//         case 0: …
//           result = g(null, a);
//           if (result === undefined) { at = 1; break run; }
//         case 1: …
//       }
//       return suspend(f, at, [a, b]);
//     }

import type { UnitBuilder } from './unit-builder.ts';

/** A function stands for text that depends on code not generated yet. */
type Line = string | (() => string);

/** Where a computation's value goes. Only `return` is a tail position. */
export type Destination =
  { readonly kind: 'return' | 'discard' } | { readonly kind: 'assign'; readonly to: string };

export const RETURN: Destination = { kind: 'return' };
/** A tail position whose result is `()`, whatever the computation gives. */
export const RETURN_UNIT: Destination = { kind: 'return' };
export const DISCARD: Destination = { kind: 'discard' };

export interface Branch {
  /** Emits whatever the test needs and returns it. The last branch may have none. */
  readonly test: (() => string) | undefined;
  readonly body: () => void;
}

/** A function with this many variables costs one more unit of fuel, as its frame is larger. */
const VARIABLES_PER_FUEL = 32;

export class FunctionBuilder {
  readonly name: string;
  readonly params: string[];
  /** Closures keep their variables, so a function that makes any cannot reuse its frame for a loop. */
  makesClosures = false;
  private lines: Line[] = [];
  private readonly variables: string[] = [];
  private readonly temporaries: string[] = [];
  private temporariesInUse = 0;
  private labels = 0;
  private jumps = false;

  constructor(
    private readonly unit: UnitBuilder,
    arity: number,
  ) {
    this.name = unit.freshName('f');
    this.params = Array.from({ length: arity }, () => unit.freshName('p'));
  }

  emit(line: Line): void {
    this.lines.push(line);
  }

  variable(): string {
    const name = this.unit.freshName('v');
    this.variables.push(name);
    return name;
  }

  /** A variable that is reused once the enclosing `scoped` ends. No closure may read it. */
  temporary(): string {
    this.temporaries[this.temporariesInUse] ??= this.variable();
    return this.temporaries[this.temporariesInUse++] as string;
  }

  scoped(generate: () => void): void {
    const inUse = this.temporariesInUse;
    generate();
    this.temporariesInUse = inUse;
  }

  deliver(value: string, destination: Destination): void {
    if (destination.kind === 'return') this.emit(`return ${destination === RETURN_UNIT ? 'null' : value};`);
    else if (destination.kind === 'assign') this.emit(`${destination.to} = ${value};`);
  }

  /** A call that may suspend. In tail position there is nothing to save. */
  call(call: string, destination: Destination): void {
    if (destination.kind === 'return') {
      this.emit(
        `return ${destination === RETURN_UNIT ? `${this.unit.runtime('thenUnit')}(${call})` : call};`,
      );
      return;
    }
    const label = ++this.labels;
    this.emit(`result = ${call};\nif (result === undefined) { at = ${label}; break run; }\ncase ${label}:`);
    this.deliver('result', destination);
  }

  /** Spends fuel, and unwinds if there is none. The first in a function also pays for its frame. */
  checkpoint(site: string): void {
    const machine = this.unit.runtime('machine');
    const label = ++this.labels;
    this.emit(() => {
      const cost = 1 + (label === 1 ? Math.floor(this.variables.length / VARIABLES_PER_FUEL) : 0);
      return `if ((${machine}.fuel -= ${cost}) < 0) { ${machine}.site = ${site}; at = ${label}; break run; }\ncase ${label}:`;
    });
  }

  /** A tail call of this very function. */
  repeat(args: readonly string[]): void {
    const copies = args.map(() => this.temporary());
    this.emit(() => {
      if (this.makesClosures) return `return ${this.name}(${['null', ...args].join(', ')});`;
      const copy = args.map((arg, index) => `${copies[index]} = ${arg};`);
      const assign = this.params.map((param, index) => `${param} = ${copies[index]};`);
      return [...copy, ...assign, this.jumpTo(0)].join(' ');
    });
  }

  /** Runs the first branch whose test holds. A `case` cannot sit inside an `if`, so those that need one jump. */
  choose(branches: readonly Branch[], destination: Destination): void {
    const start = this.labels;
    const exit = this.unit.freshName('choice');
    let end: number | undefined;
    const leave = () => {
      if (destination.kind === 'return') return '';
      return end === undefined ? `break ${exit};` : this.jumpTo(end);
    };
    const plain = (text: string) => () => (end === undefined && destination.kind !== 'return' ? text : '');
    this.emit(plain(`${exit}: {`));
    for (const { test, body } of branches) {
      this.scoped(() => {
        if (test === undefined) return body();
        const condition = test();
        const before = this.labels;
        let skip: number | undefined;
        this.emit(() =>
          skip === undefined ? `if (${condition}) {` : `if (!(${condition})) { ${this.jumpTo(skip)} }`,
        );
        body();
        if (this.labels > before) skip = ++this.labels;
        this.emit(leave);
        this.emit(skip === undefined ? '}' : `case ${skip}:`);
      });
    }
    if (this.labels > start && destination.kind !== 'return') end = ++this.labels;
    this.emit(end === undefined ? plain('}') : `case ${end}:`);
  }

  private jumpTo(label: number): string {
    this.jumps = true;
    return `at = ${label}; continue run;`;
  }

  finish(): string {
    const saved = [...this.params, ...this.variables];
    const restore = saved.map((name, index) => `${name} = resumed.variables[${index}];`);
    const body = this.lines.map((line) => (typeof line === 'string' ? line : line())).join('\n');
    return [
      `function ${this.name}(${['resumed', ...this.params].join(', ')}) {`,
      `var ${['at = 0', 'result', ...this.variables].join(', ')};`,
      `if (resumed !== null) { at = resumed.at; result = resumed.result; ${restore.join(' ')} }`,
      // V8 makes better code of a function that has no loop.
      `run: ${this.jumps ? 'for (;;) ' : ''}switch (at) {\ncase 0:`,
      body,
      `}\nreturn ${this.unit.runtime('suspend')}(${this.name}, at, [${saved.join(', ')}]);\n}`,
    ].join('\n');
  }
}
