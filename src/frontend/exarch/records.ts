// The records of the log. Users keep these files, so every later release must read this format whole.

import * as v from 'valibot';

export const FORMAT_VERSION = 1;

const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** What a provider wants to be shown again, such as a signature. It means nothing here. */
const Opaque = v.optional(v.record(v.string(), v.record(v.string(), v.unknown())));

const Part = v.variant('type', [
  v.object({ type: v.picklist(['text', 'reasoning']), text: v.string(), provider: Opaque }),
  v.object({
    type: v.literal('call'),
    id: v.string(),
    name: v.string(),
    input: v.record(v.string(), v.unknown()),
    provider: Opaque,
  }),
]);

/** The three kinds of input do not overlap. */
const Usage = v.object({
  input_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  output_tokens: Count,
});

const ReplyStop = v.picklist(['end_turn', 'tool_use', 'max_tokens', 'refusal', 'cancelled']);
const StopReason = v.picklist(['end_turn', 'max_tokens', 'max_turns', 'refusal', 'cancelled', 'error']);

function record<const Type extends string, const Fields extends v.ObjectEntries>(type: Type, fields: Fields) {
  return v.object({ type: v.literal(type), ...fields });
}

export const LogRecord = v.variant('type', [
  /** The first record, and the first after each resume. */
  record('session_started', {
    version: v.literal(FORMAT_VERSION),
    id: v.string(),
    cwd: v.string(),
    model: v.string(),
    profile: v.string(),
    via: v.optional(v.string()),
  }),
  record('prompt', { text: v.string() }),
  /** From exarch to the model. */
  record('note', { text: v.string() }),
  record('reply', { parts: v.array(Part), stop_reason: ReplyStop, usage: Usage }),
  /** These follow their reply, in the order of its calls. */
  record('tool_result', { id: v.string(), text: v.string(), is_error: v.boolean() }),
  /** Of the oldest still in the context: how many replies lost their results, then how many went, and prompts. */
  record('evicted', { results: Count, replies: Count, prompts: Count }),
  record('exchange_ended', { stop_reason: StopReason, error: v.optional(v.string()) }),
  record('session_ended', {}),
]);

export type LogRecord = v.InferOutput<typeof LogRecord>;
export type RecordOf<Type extends LogRecord['type']> = Extract<LogRecord, { type: Type }>;
export type Part = v.InferOutput<typeof Part>;
export type Call = Extract<Part, { type: 'call' }>;
export type Usage = v.InferOutput<typeof Usage>;
export type StopReason = v.InferOutput<typeof StopReason>;

export const NO_USAGE: Usage = {
  input_tokens: 0,
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: 0,
  output_tokens: 0,
};

export function addUsage(a: Usage, b: Usage): Usage {
  const sum = { ...a };
  for (const key of Object.keys(sum) as (keyof Usage)[]) sum[key] += b[key];
  return sum;
}

export function inputTokens(usage: Usage): number {
  return usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
}

export function textOf(parts: readonly Part[]): string {
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
}
