// Explains what is wrong with a control form: a condition, arms that disagree, a `case`, an option or a handler.

import { nearest } from '../../suggest.ts';
import { CODES } from '../codes.ts';
import { OUTPUT, resolve, type Type, UNIT } from '../types.ts';
import { type Explanation, type FailedConstraint, type Of, plainly } from './explanation.ts';
import { type Hint, labelsOf } from './wording.ts';

export function explainCondition(failure: FailedConstraint, form: string): Explanation {
  const { written } = failure;
  const tests: Partial<Record<Type['head'], string>> = {
    string: written.startsWith('!{')
      ? `to test whether a command succeeds, write \`!{succeeds ${written.slice(1)}}\``
      : `to test for empty text, write \`$[${written} != '']\``,
    int: `to test for zero, write \`$[${written} != 0]\``,
    list: `to test for an empty list, write \`$[not !{is-empty ${written}}]\``,
  };
  const explanation = failure.needs(CODES.condition, `\`${form}\` needs`);
  const test = tests[failure.actual.head];
  return test === undefined ? explanation : { ...explanation, hints: [test] };
}

const JOINED = {
  if: ['the arms of `if`', 'an earlier one'],
  case: ['the arms of `case`', 'an earlier one'],
  try: ['the body and the handler of `try`', 'the body'],
  '?': ['the alternatives of `?`', 'an earlier one'],
} as const;

export function explainJoin(failure: FailedConstraint, { form }: Of<'join'>): Explanation {
  const { words, clash, expected, actual } = failure;
  const [arms, earlier] = JOINED[form];
  const message = `${arms} must agree, but this ${words.outcome(actual)} and ${earlier} ${words.outcome(expected)}`;
  if (form === '?' && failure.written === 'true')
    return plainly(CODES.branches, message, 'to go on after a failure, write `attempt { command }`');
  if (form === '?' && failure.written.startsWith('{'))
    return plainly(CODES.branches, message, 'a block is not run until it is forced: `command ? !{ … }`');
  if (clash.kind !== 'grades') return failure.advised(CODES.branches, message);
  const { value } = resolve(clash.expected.grade) === OUTPUT ? clash.actual : clash.expected;
  if (resolve(value) === UNIT) {
    return plainly(CODES.branches, message, 'end the arm that is not a command with `return ()`');
  }
  return plainly(
    CODES.branches,
    message,
    "return the command's output with `return !{command}`, or write the value with `echo`",
    resolve(value).head === 'bool'
      ? 'to test whether a command succeeds, write `succeeds { command }`'
      : undefined,
  );
}

export function explainScrutinee(failure: FailedConstraint, { arms }: Of<'scrutinee'>): Explanation {
  const { clash, actual, found } = failure;
  if (clash.kind !== 'label') {
    const message = `\`case\` needs a variant, but this is ${found}`;
    if (actual.head === 'block' || actual.head === 'handle') return failure.advised(CODES.operand, message);
    return plainly(CODES.operand, message, 'to choose by a Bool, a number or text, use `if` and `elsif`');
  }
  const { label, having, lacking } = clash;
  if (clash.missingFrom === 'actual') {
    const span = arms.find((arm) => arm.label === label)?.labelSpan ?? failure.span;
    return { ...failure.advised(CODES.impossibleArm, `this value never carries the tag \`${label}`), span };
  }
  const unmatched = [...having.fields.keys()].filter((tag) => !lacking.fields.has(tag));
  const strays = [...lacking.fields.keys()].filter((tag) => !having.fields.has(tag));
  const [misspelt] = nearest(label, strays);
  return plainly(
    CODES.missingArm,
    `this \`case\` has no arm for ${labelsOf('variant', unmatched)}`,
    misspelt && `is the arm \`${misspelt} meant to be \`${label}?`,
    `it matches ${labelsOf('variant', lacking.fields.keys())}; add an arm such as \`${label}: { |_| … }`,
  );
}

const PROGRAM_LISTS = ['allow', 'deny'];
const PLACE_LISTS = ['read', 'write', 'deny'];

export function explainOption(failure: FailedConstraint, { name, wants }: Of<'option'>): Explanation {
  const { expected, actual, written } = failure;
  const explanation = failure.aboutLabel() ?? failure.needs(CODES.option, `\`${name}\` must be`, wants);
  if (!PROGRAM_LISTS.includes(name) && !PLACE_LISTS.includes(name)) return explanation;
  let hint: Hint;
  if (actual === UNIT && expected.head === 'string') {
    return plainly(CODES.option, `${written} needs a payload`, `write ${written} and then a name or a path`);
  }
  if (actual.head === 'string' && expected.head === 'variant') {
    const isName = expected.fields.has('name') && !written.includes('/');
    hint = `write \`${isName ? 'name' : /^['"]?\//.test(written) ? 'absolute' : 'cwd'} ${written}`;
  }
  return hint === undefined ? explanation : { ...explanation, hints: [hint] };
}

export function explainHandler(failure: FailedConstraint, name: string | undefined): Explanation {
  const { words, actual } = failure;
  const subject = name === undefined ? 'the catch-all handler' : `the handler for \`${name}\``;
  if (actual.head === 'producer') {
    const message = `${subject} must be a command, but it ${words.outcome(actual)}`;
    return plainly(
      CODES.handler,
      message,
      'a handler writes its result, as with `echo`, or ends in `return ()`',
    );
  }
  const shape = `a block such as \`{ |${name === undefined ? 'name args' : 'args'}| … }\``;
  if (actual.head !== 'arrow') return failure.needs(CODES.handler, `${subject} must be`, shape);
  return plainly(CODES.handler, `${subject} must be ${shape}, but it takes more parameters`);
}
