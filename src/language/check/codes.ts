// The checker's diagnostic codes. T0022 and T0070 to T0074 belong to the elaborator.

export const CODES = {
  /** Two types that must be equal are not. */
  mismatch: 'T0001',
  /** A type would contain itself without passing through data. */
  infiniteType: 'T0002',
  /** A value is outside the kind that an operation needs: number, comparable, scalar or data. */
  kind: 'T0003',
  /** A program's types are too large or too deep to check. */
  tooComplex: 'T0004',
  /** An argument does not fit its parameter. */
  argument: 'T0010',
  /** A value that is not a block is run or applied. */
  notCallable: 'T0011',
  /** A call has more arguments than its function takes. */
  tooManyArguments: 'T0012',
  /** A function that still waits for an argument stands where a command must be ready to run. */
  missingArgument: 'T0013',
  /** A value cannot be a word of a command's argument list. */
  commandArgument: 'T0014',
  /** A record lacks a field that is needed, or has one that is not allowed. */
  field: 'T0020',
  /** A variant carries a tag that is not accepted. */
  tag: 'T0021',
  /** A value is indexed in a way that its type does not allow. */
  index: 'T0023',
  /** The items of a list, or the values of a map, differ in type. */
  mixedCollection: 'T0024',
  /** The operand of `...` is the wrong kind of collection. */
  spread: 'T0025',
  /** An option is known but refused. */
  refusedOption: 'T0026',
  /** A pattern cannot match the value it is given. */
  pattern: 'T0027',
  /** A condition is not a Bool. */
  condition: 'T0030',
  /** The arms of `if`, `case`, `try` or `?` have different results. */
  branches: 'T0031',
  /** A `case` has no arm for one of its value's tags. */
  missingArm: 'T0032',
  /** A `case` has an arm for a tag that its value cannot carry. */
  impossibleArm: 'T0033',
  /** An operand of a control form is not the block that the form runs. */
  operand: 'T0034',
  /** The operands of an operator differ in type. */
  operator: 'T0035',
  /** A stage before a `|` returns a value instead of writing. */
  silentStage: 'T0040',
  /** A decoder stands before a `|`. */
  decoderStage: 'T0041',
  /** A stage after a `|` redirects its standard input. */
  pipedAndRedirected: 'T0042',
  /** A redirect's operand is not a path, or not text. */
  redirect: 'T0043',
  /** An option's value has the wrong type. */
  option: 'T0050',
  /** A handler is not a command that takes the argument list. */
  handler: 'T0057',
  /** A binding from an earlier turn hides an undecided shape beneath a block or a handle. */
  delayedShape: 'T0060',
  /** A module exports a shape that nothing decides. */
  undecidedExport: 'T0061',
  /** A hook's source does not end in a block of the hook's type. */
  hook: 'T0062',
  /** A form has no option of this name. */
  unknownOption: 'T0076',
  /** A host file does not end in a record that is written out. */
  optionsNotWritten: 'T0077',
  /** A nested table of options is not written out as a record. */
  tableNotWritten: 'T0079',
  /** One unknown computation is both bound and applied, so it has two defaults. */
  conflictingDefaults: 'T0080',
  /** A table of options lacks a key that it must have. */
  missingOptions: 'T0081',
} as const;

export type Code = (typeof CODES)[keyof typeof CODES];
