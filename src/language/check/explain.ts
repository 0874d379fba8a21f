// Puts a failed constraint into words: the reason gives the sentence, and the clash gives most of the hints.

import type { Expr } from '../core.ts';
import { advise, conversion, labelAdvice } from './advice.ts';
import { CODES, type Code } from './codes.ts';
import type { Problem } from './problems.ts';
import type { Call, Index, Mismatch, Reason } from './reason.ts';
import { seal } from './scheme.ts';
import { showLabel, showScheme } from './show.ts';
import { OUTPUT, resolve, type Type } from './types.ts';
import { counted, didYouMean, KIND_NOUNS, labelOf, labelsOf, type Wording } from './wording.ts';

type Explanation = Pick<Problem, 'code' | 'message' | 'hints'> & Partial<Pick<Problem, 'span'>>;
type Of<Kind extends Reason['kind']> = Reason & { kind: Kind };

export function explain(mismatch: Mismatch, words: Wording): Problem {
  const { clash, span } = mismatch;
  if (clash.kind === 'cycle') {
    const message = 'this would need a type that contains itself, as when a block is given or returns itself';
    return { code: CODES.infiniteType, message, span, hints: advise(mismatch, words) };
  }
  const problem = { span, ...new Explainer(mismatch, words).explain() };
  const origin = clash.kind === 'heads' || clash.kind === 'kind' ? clash.origin : undefined;
  if (origin === undefined || (origin.start < span.end && span.start < origin.end)) return problem;
  return { ...problem, related: { message: 'this use decided the type', span: origin } };
}

class Explainer {
  private readonly expected: Type;
  private readonly actual: Type;

  constructor(
    private readonly mismatch: Mismatch,
    private readonly words: Wording,
  ) {
    this.expected = resolve(mismatch.expected);
    this.actual = resolve(mismatch.actual);
  }

  explain(): Explanation {
    const { words, expected, actual } = this;
    const { reason } = this.mismatch;
    switch (reason.kind) {
      case 'callee':
        return this.callee(reason.call);
      case 'argument':
        return this.argument(reason);
      case 'returned':
        return this.returned(reason);
      case 'surplus':
        return this.surplus(reason.call, reason.index);
      case 'result':
        return this.usedAs(`this call of ${words.callee(reason.call.head)} ${words.outcome(actual)}`);
      case 'binding':
        return this.usedAs(`this gives ${words.noun(actual)}`);
      case 'default':
        return this.defaulted(reason);
      case 'recursion':
        return this.usedAs(`the body of \`${reason.name}\` ${words.outcome(actual)}`);
      case 'element':
        return this.mixed(
          'the items of a list',
          "for mixed values, use a record, or tags such as `n 1 and `s 'a'",
        );
      case 'entry':
        return this.mixed(
          'the values of a map',
          'for mixed values, use a record, whose keys are all written out',
        );
      case 'key':
        return this.needs(CODES.index, 'a computed key must be');
      case 'interpolation':
        return this.needs(CODES.kind, 'a splice in a string must be');
      case 'title':
        return this.needs(CODES.operand, "a worker's title must be");
      case 'update':
        return this.update();
      case 'pattern':
        return this.pattern();
      case 'spread':
        return this.spread(reason.into);
      case 'index':
        return this.index(reason.index);
      case 'operand':
        return this.operand(reason.operator);
      case 'operands':
        return this.operands(reason.operator);
      case 'condition':
        return this.condition(reason.of);
      case 'join':
        return this.join(reason.form);
      case 'scrutinee':
        return this.scrutinee(reason);
      case 'block':
        return this.misfit(CODES.operand, reason.role, `a block such as \`${reason.spelling}\``);
      case 'ready':
        return this.ready(reason);
      case 'writer':
        return {
          code: CODES.silentStage,
          message: `this stage returns ${words.noun(actual)}, and \`|\` carries only what a stage writes`,
          hints: [
            'write the value with `echo`, `to-lines` or `to-json`, or pass it as an argument: `f !{…}`',
          ],
        };
      case 'redirect':
        return this.needs(
          CODES.redirect,
          reason.operand === 'path' ? "a redirect's path must be" : '`<<` needs',
        );
      case 'option':
        return this.label() ?? this.misfit(CODES.option, `\`${reason.name}\``, reason.wants);
      case 'handler':
        return this.handler(reason.name);
      case 'hook':
        return this.say(CODES.hook, `${reason.description} must be ${words.noun(expected)}, ${this.but()}`);
    }
  }

  private say(code: Code, message: string, ...hints: (string | undefined)[]): Explanation {
    return { code, message, hints: [...advise(this.mismatch, this.words), ...hints] };
  }

  private but(): string {
    return `but this is ${this.words.noun(this.actual)}`;
  }

  /** What the constraint asked for, which for a kind is not a type. */
  private wanted(): string {
    const { clash } = this.mismatch;
    const isKind = clash.kind === 'kind' && this.expected === this.actual;
    return isKind ? KIND_NOUNS[clash.required] : this.words.noun(this.expected);
  }

  private needs(code: Code, subject: string): Explanation {
    return this.say(code, `${subject} ${this.wanted()}, ${this.but()}`);
  }

  private misfit(code: Code, role: string, wants: string): Explanation {
    return this.say(code, `${role} must be ${wants}, ${this.but()}`);
  }

  private usedAs(fact: string): Explanation {
    return this.label() ?? this.say(CODES.mismatch, `${fact}, but it is used as ${this.wanted()}`);
  }

  /** A missing field or tag says more than the two whole types do. */
  private label(): Explanation | undefined {
    const { clash } = this.mismatch;
    if (clash.kind !== 'label') return undefined;
    const label = labelOf(clash.lacking.head, clash.label);
    const isMissing = clash.missingFrom === 'actual';
    if (clash.lacking.head === 'variant') {
      const problem = isMissing ? `this cannot carry the tag ${label}, which is expected of it` : undefined;
      return this.say(CODES.tag, problem ?? `the tag ${label} is not accepted here`);
    }
    const problem = isMissing ? `a field ${label} is needed here, and this has none` : undefined;
    return this.say(CODES.field, problem ?? `the field ${label} is not expected here`);
  }

  private callee({ head, args }: Call): Explanation {
    const { words, actual } = this;
    const name = words.name(head);
    const code = CODES.notCallable;
    if (name !== undefined && words.text(head.span) === name) {
      const message = `\`${name}\` is bound to ${words.noun(actual)}, so it cannot be run as a command`;
      return {
        code,
        message,
        hints: [`write \`^${name}\` to run the program, or \`$${name}\` for the value`],
      };
    }
    const written = words.quote(head.span, '$value');
    const hint = /^[-+*/%<>]$|^[=!<>]=$/.test(args[0] ? words.text(args[0].span) : '')
      ? 'operators belong inside `$[…]`, as in `$[$a + $b]`'
      : actual.head === 'string'
        ? `text is never run as a command; to run the program that it names, write \`^env ${written} …\``
        : undefined;
    return { code, message: `only a block can be run, ${this.but()}`, hints: [hint] };
  }

  private argument({ call, index, callee }: Of<'argument'>): Explanation {
    const { words, mismatch } = this;
    const subject = words.callee(call.head);
    const place = call.args.length > 1 ? ` as argument ${index + 1}` : '';
    const isWhole = mismatch.span === call.args[index]?.span;
    const message = isWhole
      ? `${subject} needs ${this.wanted()}${place}, ${this.but()}`
      : `${subject} needs ${this.wanted()} here, ${this.but()}`;
    const { clash } = mismatch;
    const explanation =
      this.label() ?? this.say(clash.kind === 'kind' ? CODES.kind : CODES.argument, message);
    const signature = callee && call.args.length > 1 ? showScheme(seal(callee)) : undefined;
    return {
      ...explanation,
      hints: [...(explanation.hints ?? []), signature && `${subject} has type ${signature}`],
    };
  }

  private returned({ to, tail }: Of<'returned'>): Explanation {
    const { words, expected, actual } = this;
    if (actual.head === 'arrow') return this.ready({ kind: 'ready', position: 'statement', comp: tail });
    const isHandler = to.kind === 'option' && to.name === 'handlers';
    const code = isHandler ? CODES.handler : to.kind === 'argument' ? CODES.argument : CODES.mismatch;
    const taker = to.kind === 'argument' ? `${words.callee(to.call.head)} needs` : 'this must be';
    const message = `${taker} a block that ${words.outcome(expected)}, but this ${words.outcome(actual)}`;
    return this.label() ?? this.say(code, message);
  }

  private surplus({ head, args }: Call, index: number): Explanation {
    const { words } = this;
    const last = args[index - 1];
    const name = words.name(head);
    const nested = last?.kind === 'string' && /^[\w-]+$/.test(words.text(last.span));
    return {
      code: CODES.tooManyArguments,
      message: `${words.callee(head)} takes ${counted(index, 'argument')}, but is given ${args.length}`,
      span: { start: (args[index] as Expr).span.start, end: (args.at(-1) as Expr).span.end },
      hints: [
        nested
          ? `to pass the result of a call, write \`!{${last.value} …}\`; to pass several words, quote them`
          : undefined,
        index === 0 && name === words.text(head.span)
          ? `to run a program called ${name}, write \`^${name}\``
          : undefined,
      ],
    };
  }

  private defaulted({ of }: Of<'default'>): Explanation {
    const { words, mismatch } = this;
    if ('comp' in of) {
      const [used, given] = [words.noun(mismatch.expected), words.noun(mismatch.actual)];
      return {
        code: CODES.mismatch,
        message: `this gives ${given}, but it is used as ${used}`,
        hints: [
          'nothing in this definition shows that it is a command, so it is run for its value and not captured',
        ],
      };
    }
    return this.say(
      CODES.mismatch,
      `${words.callee(of.head)} is called in two ways that do not agree: ${words.type(this.expected)} and ${words.type(this.actual)}`,
      'a parameter has one type throughout its block, and one number of arguments',
    );
  }

  private mixed(subject: string, hint: string): Explanation {
    const message = `${subject} must have one type: the others are ${this.wanted()}, ${this.but()}`;
    const label = this.label();
    if (label !== undefined)
      return { ...label, hints: [...(label.hints ?? []), `${subject} must have one type`] };
    return this.say(CODES.mixedCollection, message, hint);
  }

  private update(): Explanation {
    const { clash } = this.mismatch;
    if (clash.kind !== 'label') {
      const hint = this.actual.head === 'map' ? 'to add to a map, write `[:, ...$m, key: value]`' : undefined;
      return { code: CODES.spread, message: `only a record can be updated, ${this.but()}`, hints: [hint] };
    }
    const label = showLabel(clash.label);
    return {
      code: CODES.field,
      message: `an update only replaces fields, and this record has no \`${label}\``,
      hints: [
        ...labelAdvice(clash),
        `give the record \`${label}\` from the start, nest it as \`[base: $r, ${label}: …]\`, or use a map: \`[:, ...$m, ${label}: …]\``,
      ],
    };
  }

  private pattern(): Explanation {
    const message = `this pattern takes apart a ${this.expected.head}, but it is given ${this.words.noun(this.actual)}`;
    const hint = conversion(this.expected, this.actual, '$value');
    return this.noSuchField() ?? { code: CODES.pattern, message, hints: [hint] };
  }

  private noSuchField(): Explanation | undefined {
    const { clash } = this.mismatch;
    if (clash.kind !== 'label') return undefined;
    return this.say(CODES.field, `this record has no field ${labelOf('record', clash.label)}`);
  }

  private spread(into: 'list' | 'map' | 'arguments'): Explanation {
    if (this.actual.head === this.expected.head)
      return this.needs(CODES.mixedCollection, 'this spread must be');
    const subject = into === 'arguments' ? "a command's arguments" : `a ${into}`;
    const message = `only a ${into === 'map' ? 'map' : 'list'} can be spread into ${subject}, ${this.but()}`;
    if (into !== 'list' || this.actual.head !== 'map') return this.say(CODES.spread, message);
    return { code: CODES.spread, message, hints: ['to merge maps, write `[:, ...$a, ...$b]`'] };
  }

  private index(index: Index): Explanation {
    const { words, actual } = this;
    const reads = {
      field: 'a written key reads a record',
      position: 'a number reads a list',
      lookup: 'a computed key reads a map',
    };
    const target = words.quote(index.target.span, '$value');
    const message = `${reads[index.kind]}, but \`${target}\` is ${words.noun(actual)}`;
    return this.noSuchField() ?? { code: CODES.index, message, hints: [this.indexHint(index, target)] };
  }

  private indexHint(index: Index, target: string): string | undefined {
    const { actual } = this;
    const key = index.kind === 'lookup' ? this.words.quote(index.key.span, '$key') : undefined;
    const written =
      index.kind === 'field' ? showLabel(index.label) : index.kind === 'position' ? `'${index.index}'` : key;
    switch (actual.head) {
      case 'list':
        if (written === 'length') return `write \`!{length ${target}}\``;
        return `for a computed position, write \`!{nth ${key ?? `$${written}`} ${target}}\``;
      case 'map':
        return `write \`!{get ${target} ${written} default}\`, or bind the key and write \`${target}[$key]\``;
      case 'record':
        return key === undefined
          ? `quote a field name that is a number: \`${target}[${written}]\``
          : "a record's fields are fixed; for keys that are computed, build a map: `[:, key: …]`";
      case 'string':
        return `take part of a text with \`!{slice ${target} start count}\`, or decode it first, as with \`| from-json\``;
      case 'variant':
        return `take a variant apart with \`case ${target} [\`tag: { |payload| … }]\``;
      default:
        return conversion(this.expected, actual, target);
    }
  }

  private operand(operator: string): Explanation {
    if (operator !== '+' || (this.actual.head !== 'string' && this.actual.head !== 'list')) {
      return this.needs(
        this.mismatch.clash.kind === 'kind' ? CODES.kind : CODES.operator,
        `\`${operator}\` needs`,
      );
    }
    const joined =
      this.actual.head === 'list' ? 'join lists with `[...$a, ...$b]`' : 'join text with `"$a$b"`';
    return this.say(CODES.kind, `\`${operator}\` needs a number, ${this.but()}`, joined);
  }

  private operands(operator: string): Explanation {
    const sides = `the left is ${this.wanted()} and the right is ${this.words.noun(this.actual)}`;
    const message = `both sides of \`${operator}\` must have one type, but ${sides}`;
    if (this.expected.head !== 'int' || this.actual.head !== 'float')
      return this.say(CODES.operator, message);
    return {
      code: CODES.operator,
      message,
      hints: ['make the left a Float with `!{float …}`, or a decimal point'],
    };
  }

  private condition(of: string): Explanation {
    const written = this.words.quote(this.mismatch.span, '$value');
    const tests: Partial<Record<Type['head'], string>> = {
      string: written.startsWith('!{')
        ? `to test whether a command succeeds, write \`!{succeeds ${written.slice(1)}}\``
        : `to test for empty text, write \`$[${written} != '']\``,
      int: `to test for zero, write \`$[${written} != 0]\``,
      list: `to test for an empty list, write \`$[not !{is-empty ${written}}]\``,
    };
    const message = `\`${of}\` needs a Bool, ${this.but()}`;
    const test = tests[this.actual.head];
    return test ? { code: CODES.condition, message, hints: [test] } : this.say(CODES.condition, message);
  }

  private join(form: Of<'join'>['form']): Explanation {
    const { words, expected, actual } = this;
    const [arms, earlier] =
      form === 'try' ? ['the body and the handler', 'the body'] : ['the arms', 'an earlier one'];
    const message = `${arms} of \`${form}\` must agree, but this ${words.outcome(actual)} and ${earlier} ${words.outcome(expected)}`;
    if (this.mismatch.clash.kind !== 'grades') return this.say(CODES.branches, message);
    const value = [expected, actual].find((arm) => arm.head === 'producer' && resolve(arm.grade) !== OUTPUT);
    const isUnit = value?.head === 'producer' && resolve(value.value).head === 'unit';
    const hint = isUnit
      ? 'end the arm that is not a command with `return ()`'
      : "return the command's output with `return !{command}`, or write the value with `echo`; for a Bool, use `succeeds { command }`";
    return { code: CODES.branches, message, hints: [hint] };
  }

  private scrutinee({ arms }: Of<'scrutinee'>): Explanation {
    const { clash } = this.mismatch;
    if (clash.kind !== 'label') {
      const hint =
        this.actual.head === 'block'
          ? undefined
          : 'to choose by a Bool, a number or text, use `if` and `elsif`';
      return { code: CODES.operand, message: `\`case\` needs a variant, ${this.but()}`, hints: [hint] };
    }
    const { label, having, lacking } = clash;
    if (clash.missingFrom === 'actual') {
      const span = arms.find((arm) => arm.label === label)?.labelSpan ?? this.mismatch.span;
      return { ...this.say(CODES.impossibleArm, `this value never carries the tag \`${label}`), span };
    }
    const unmatched = [...having.fields.keys()].filter((tag) => !lacking.fields.has(tag));
    const stray = arms.find((arm) => !having.fields.has(arm.label));
    return {
      code: CODES.missingArm,
      message: `this \`case\` has no arm for ${labelsOf('variant', unmatched)}`,
      hints: [
        stray && didYouMean('variant', stray.label, unmatched)?.replace('did', `for \`${stray.label}, did`),
        `it matches ${labelsOf('variant', lacking.fields.keys())}; add an arm such as \`${label}: { |_| … }`,
      ],
    };
  }

  private ready({ position, comp }: Of<'ready'>): Explanation {
    const { words } = this;
    const missing: string[] = [];
    for (let rest = this.actual; rest.head === 'arrow'; rest = resolve(rest.result)) {
      missing.push(missing.length === 0 ? words.noun(rest.parameter) : '');
    }
    const subject = comp?.kind === 'call' ? words.callee(comp.head) : 'this';
    const hints = {
      statement: 'nothing runs until a function has all of its arguments, and they must be on the same line',
      stage: 'a pipe carries bytes, never arguments: apply the function instead, as in `f !{command}`',
      redirect: 'a redirect supplies no argument: give the function all of them first',
      body: 'this form runs its block with no more arguments than it supplies',
    };
    const next = missing.length > 1 ? 'starting with' : 'namely';
    const message = `${subject} still needs ${counted(missing.length, 'argument')}, ${next} ${missing[0]}`;
    return { code: CODES.missingArgument, message, hints: [hints[position]] };
  }

  private handler(name: string | undefined): Explanation {
    const { words, actual } = this;
    const subject = name === undefined ? 'the catch-all handler' : `the handler for \`${name}\``;
    if (actual.head === 'producer') {
      const hint = 'a handler writes its result, as with `echo`, or ends in `return ()`';
      return {
        code: CODES.handler,
        message: `${subject} must be a command, but it ${words.outcome(actual)}`,
        hints: [hint],
      };
    }
    const spelling = name === undefined ? '{ |name args| … }' : '{ |args| … }';
    const message = `${subject} must be a block such as \`${spelling}\``;
    if (actual.head === 'arrow')
      return { code: CODES.handler, message: `${message}, but it takes more parameters` };
    return this.say(CODES.handler, `${message}, ${this.but()}`);
  }
}
