// What the model is shown. It is a fold over the log's records, so a resumed session sees what a live one would.

import type { AssistantContent, ModelMessage } from 'ai';
import type { ProviderOptions } from './providers.ts';
import { type Call, inputTokens, type LogRecord, type Part, type RecordOf } from './records.ts';

/** Shares of the window. Each eviction empties the provider's cache, so it is seldom and deep. */
const EVICT_ABOVE = 0.8;
const EVICT_DOWN_TO = 0.5;

const BYTES_PER_TOKEN = 3.5;
/** What a provider wraps each piece in. */
const FRAMING_BYTES = 60;

const EVICTED_RESULT = '[This result was evicted to make room. Look again if you need it.]';
const EVICTED_STEPS = 'Earlier steps were evicted to make room. Their effects stand.';

interface Step {
  readonly kind: 'step';
  parts: readonly Part[];
  results: RecordOf<'tool_result'>[];
}

type Item = Step | { readonly kind: 'prompt' | 'note'; readonly text: string };
type Eviction = RecordOf<'evicted'>;

const sum = (numbers: readonly number[]) => numbers.reduce((total, number) => total + number, 0);
const bytesOf = (text: string) => Buffer.byteLength(text) + FRAMING_BYTES;
const callsOf = (parts: readonly Part[]) => parts.filter((part) => part.type === 'call');

function bytesIn(item: Item): number {
  if (item.kind !== 'step') return bytesOf(item.text);
  const parts = item.parts.map((part) => (part.type === 'call' ? JSON.stringify(part.input) : part.text));
  return sum([...parts, ...item.results.map(({ text }) => text)].map(bytesOf));
}

function withoutResults(step: Step): Step {
  const evict = (text: string) => (text.length > EVICTED_RESULT.length ? EVICTED_RESULT : text);
  return { ...step, results: step.results.map((result) => ({ ...result, text: evict(result.text) })) };
}

export class Conversation {
  private items: Item[] = [];
  private bytes = 0;
  private hasLostSteps = false;
  /** Corrected by what the provider counted for each request. */
  private bytesPerToken = BYTES_PER_TOKEN;

  /** `fixedBytes` go with every request: the system prompt and the tool. */
  constructor(private readonly fixedBytes: number) {}

  /** An estimate for the next request. */
  get tokens(): number {
    return Math.ceil((this.fixedBytes + this.bytes) / this.bytesPerToken);
  }

  /** The calls of the last reply that have no result yet. */
  get openCalls(): Call[] {
    const last = this.items.at(-1);
    return last?.kind === 'step' ? callsOf(last.parts).slice(last.results.length) : [];
  }

  /** The least that a request with this prompt can be brought down to. */
  leastTokensWith(prompt: string): number {
    return Math.ceil((this.fixedBytes + bytesOf(prompt)) / this.bytesPerToken);
  }

  apply(record: LogRecord): void {
    switch (record.type) {
      case 'session_started':
        return this.rewrite(this.items);
      case 'prompt':
      case 'note':
        return this.add({ kind: record.type, text: record.text });
      case 'reply': {
        const measured = (this.fixedBytes + this.bytes) / inputTokens(record.usage);
        // A server that counts nothing, or silently drops what does not fit, is not believed.
        if (measured >= 1 && measured <= 6) this.bytesPerToken = measured;
        if (record.parts.some(({ type }) => type !== 'reasoning'))
          this.add({ kind: 'step', parts: record.parts, results: [] });
        return;
      }
      case 'tool_result': {
        const last = this.items.at(-1);
        if (last?.kind !== 'step' || this.openCalls[0]?.id !== record.id)
          throw new Error(`the log has a result for ${record.id} that does not follow its call`);
        last.results.push(record);
        this.bytes += bytesOf(record.text);
        return;
      }
      case 'evicted':
        return this.evict(record);
    }
  }

  /** Old results go first, then old replies. Prompts, and the results that the model has yet to see, go only if they must. */
  planEviction(window: number): Eviction | undefined {
    const [limit, goal] = [EVICT_ABOVE, EVICT_DOWN_TO].map(
      (share) => share * window * this.bytesPerToken - this.fixedBytes,
    ) as [number, number];
    let { bytes } = this;
    if (bytes <= limit) return undefined;
    const countUntil = (target: number, savings: readonly number[]) => {
      let count = 0;
      for (const saving of savings) {
        if (bytes <= target) break;
        bytes -= saving;
        count++;
      }
      return count;
    };
    const steps = this.items.filter((item) => item.kind === 'step');
    const bare = steps.map((step) => bytesIn(withoutResults(step)));
    const outputs = steps.map((step, index) => bytesIn(step) - (bare[index] ?? 0));
    const oldPrompts = this.items.filter(({ kind }) => kind === 'prompt').slice(0, -1);
    const oldResults = countUntil(goal, outputs.slice(0, -1));
    const replies = countUntil(goal, bare.slice(0, -1));
    const prompts = countUntil(limit, oldPrompts.map(bytesIn));
    const results = oldResults + countUntil(limit, outputs.slice(-1));
    return bytes < this.bytes ? { type: 'evicted', results, replies, prompts } : undefined;
  }

  /** `cacheMark` goes on the end of this request, and on the end of the last, which is what the cache holds. */
  messages(cacheMark: ProviderOptions | undefined): ModelMessage[] {
    const preface: Item[] = this.hasLostSteps ? [{ kind: 'note', text: EVICTED_STEPS }] : [];
    const messages = joinUserMessages([...preface, ...this.items].flatMap(messagesOf));
    const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
    for (const message of [messages[lastReply - 1], messages.at(-1)])
      if (message && cacheMark) message.providerOptions = cacheMark;
    return messages;
  }

  private add(item: Item): void {
    const [open] = this.openCalls;
    if (open) throw new Error(`the log has no result for the call ${open.id}`);
    this.items.push(item);
    this.bytes += bytesIn(item);
  }

  private evict({ results, replies, prompts }: Eviction): void {
    let [step, prompt] = [0, 0];
    this.hasLostSteps ||= replies + prompts > 0;
    this.rewrite(
      this.items.flatMap((item): Item | [] => {
        if (item.kind === 'prompt') return prompt++ < prompts ? [] : item;
        if (item.kind !== 'step') return step < replies ? [] : item;
        step++;
        return step <= replies ? [] : step <= results ? withoutResults(item) : item;
      }),
    );
  }

  /** A provider signs its reasoning together with all that came before, and refuses it once any of that has changed. */
  private rewrite(items: Item[]): void {
    for (const item of items) {
      if (item.kind === 'step' && item.parts.some(({ type }) => type === 'reasoning'))
        item.parts = item.parts.flatMap(({ provider: _, ...part }) =>
          part.type === 'reasoning' ? [] : part,
        );
    }
    this.items = items;
    this.bytes = sum(items.map(bytesIn));
  }
}

function messagesOf(item: Item): ModelMessage[] {
  if (item.kind !== 'step') {
    const text = item.kind === 'note' ? asNote(item.text) : item.text;
    return [{ role: 'user', content: text }];
  }
  const content: AssistantContent = item.parts.map((part) => {
    const providerOptions = part.provider as ProviderOptions | undefined;
    return part.type === 'call'
      ? { type: 'tool-call', toolCallId: part.id, toolName: part.name, input: part.input, providerOptions }
      : { type: part.type, text: part.text, providerOptions };
  });
  const calls = callsOf(item.parts);
  const results = item.results.map(({ id, text, is_error }, index) => ({
    type: 'tool-result' as const,
    toolCallId: id,
    toolName: calls[index]?.name ?? '',
    output: { type: is_error ? ('error-text' as const) : ('text' as const), value: text },
  }));
  const reply: ModelMessage = { role: 'assistant', content };
  return results.length === 0 ? [reply] : [reply, { role: 'tool', content: results }];
}

/** A note quotes what programs wrote, which must not be able to end it and go on as the user. */
function asNote(text: string): string {
  return `<note>${text.replace(/<(?=[\s/]*note)/gi, '&lt;')}</note>`;
}

/** The chat templates of many local models insist that the roles take turns. */
function joinUserMessages(messages: readonly ModelMessage[]): ModelMessage[] {
  const joined: ModelMessage[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role === 'user' && message.role === 'user') last.content += `\n\n${message.content}`;
    else joined.push(message);
  }
  return joined;
}
