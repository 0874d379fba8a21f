// Gets one whole reply from a model, trying again while its failures may pass. No tool runs here, so none runs twice.

import { setTimeout as delay } from 'node:timers/promises';
import {
  type FinishReason,
  jsonSchema,
  type LanguageModel,
  type LanguageModelUsage,
  streamText,
  type TextStreamPart,
  type ToolSet,
} from 'ai';
import type { Conversation } from './conversation.ts';
import { classify, type Failure } from './failures.ts';
import type { Model } from './providers.ts';
import { type Call, NO_USAGE, type Part, type RecordOf, type Usage } from './records.ts';
import { RUN_TOOL } from './run-tool.ts';

const ATTEMPTS = 9;
/** For an address that has never answered, which is more likely to be wrong than down. */
const ATTEMPTS_AT_FIRST_CONTACT = 3;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
const LONGEST_REQUESTED_WAIT_MS = 300_000;

const TOOLS: ToolSet = {
  [RUN_TOOL.name]: {
    description: RUN_TOOL.description,
    inputSchema: jsonSchema(RUN_TOOL.schema as object),
    // In OpenAI's strict mode, which is its default, no argument could be left out.
    strict: false,
  },
};

// The library would print these on stdout, where the answer goes.
globalThis.AI_SDK_LOG_WARNINGS = false;

export type Reply = RecordOf<'reply'>;

export type ReplyEvent =
  | { readonly type: 'text'; readonly text: string }
  /** Something is arriving that is not for the person to read. */
  | { readonly type: 'progress'; readonly of: 'reasoning' | 'call'; readonly characters: number }
  /** What was streamed of this reply is void. */
  | { readonly type: 'retrying'; readonly reason: string; readonly waitMs: number };

export class ModelClient {
  private hasAnswered = false;

  constructor(
    private readonly model: Model,
    private readonly library: LanguageModel,
    private readonly system: string,
    private readonly sessionId: string,
  ) {}

  /** A reply that is cancelled keeps its text so far, and has no calls. */
  async reply(
    conversation: Conversation,
    signal: AbortSignal,
    emit: (event: ReplyEvent) => void,
  ): Promise<Reply | Failure> {
    for (let attempt = 1; ; attempt++) {
      const draft = new Draft(emit);
      const outcome = await this.attempt(conversation, draft, signal).catch(classify);
      if (signal.aborted) return draft.cancelled();
      if ('parts' in outcome) {
        this.hasAnswered = true;
        return outcome;
      }
      const { kind, message, waitMs: requestedMs } = outcome;
      if (kind === 'unauthorised') return { kind, message: `${message} (check ${this.model.keyVariable})` };
      if (kind !== 'passing' && kind !== 'unreachable') return outcome;
      if (attempt >= (kind === 'unreachable' && !this.hasAnswered ? ATTEMPTS_AT_FIRST_CONTACT : ATTEMPTS))
        return { kind, message: `${message} (tried ${attempt} times)` };
      const backOffMs = Math.min(FIRST_WAIT_MS * 2 ** (attempt - 1), LONGEST_WAIT_MS);
      const waitMs = Math.ceil(requestedMs ?? backOffMs * (1 - Math.random() / 4));
      if (waitMs > LONGEST_REQUESTED_WAIT_MS)
        return { kind, message: `${message} (it asks for a wait of ${Math.ceil(waitMs / 60_000)} minutes)` };
      emit({ type: 'retrying', reason: message, waitMs });
      const isCancelled = await delay(waitMs, false, { signal }).catch(() => true);
      if (isCancelled) return new Draft(emit).cancelled();
    }
  }

  private async attempt(
    conversation: Conversation,
    draft: Draft,
    signal: AbortSignal,
  ): Promise<Reply | Failure> {
    signal.throwIfAborted();
    const { cacheMark, maxOutputTokens } = this.model;
    const request = new AbortController();
    const abort = () => request.abort();
    signal.addEventListener('abort', abort);
    try {
      const { fullStream } = streamText({
        model: this.library,
        system: { role: 'system', content: this.system, providerOptions: cacheMark },
        // Messages given directly are all validated again for each request, which is most of what one costs.
        prompt: '',
        prepareStep: () => ({ messages: conversation.messages(cacheMark) }),
        tools: TOOLS,
        maxOutputTokens,
        providerOptions: this.model.options?.(this.sessionId),
        abortSignal: request.signal,
        maxRetries: 0,
        // Errors are parts of the stream too.
        onError: () => {},
      });
      for await (const part of fullStream) {
        if (part.type === 'error') throw part.error;
        if (part.type !== 'finish-step') draft.add(part);
        else if (part.finishReason !== 'error' && (part.finishReason !== 'other' || part.rawFinishReason))
          return draft.finished(part.finishReason, part.usage);
      }
      return { kind: 'passing', message: 'the reply ended before it was complete' };
    } catch (error) {
      // The server may hold a failed stream open.
      abort();
      throw error;
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }
}

/** A reply as it arrives. */
class Draft {
  private readonly parts: Part[] = [];
  private readonly prose = new Map<string, Exclude<Part, Call>>();
  /** Calls that have begun and not ended. */
  private readonly begun = new Map<string, Call>();

  constructor(private readonly emit: (event: ReplyEvent) => void) {}

  add(event: TextStreamPart<ToolSet>): void {
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'text' : 'reasoning';
        const key = `${type} ${event.id}`;
        if (event.type.endsWith('start')) this.prose.delete(key);
        const part = this.prose.get(key) ?? this.begin(this.prose, key, { type, text: '' });
        if (event.providerMetadata) part.provider = event.providerMetadata;
        if (!('text' in event)) return;
        part.text += event.text;
        if (type === 'text') this.emit({ type, text: event.text });
        else this.emit({ type: 'progress', of: type, characters: event.text.length });
        return;
      }
      case 'tool-input-start':
        this.begin(this.begun, event.id, { type: 'call', id: event.id, name: event.toolName, input: {} });
        return;
      case 'tool-input-delta':
        return this.emit({ type: 'progress', of: 'call', characters: event.delta.length });
      case 'tool-call': {
        const { toolCallId: id, toolName: name, input, providerMetadata } = event;
        const call = this.begun.get(id) ?? this.begin(this.begun, id, { type: 'call', id, name, input: {} });
        this.begun.delete(id);
        // Providers take back only an object, so what was anything else is kept as an empty one.
        if (typeof input === 'object' && input !== null && !Array.isArray(input)) call.input = input;
        if (providerMetadata) call.provider = providerMetadata;
      }
    }
  }

  finished(reason: FinishReason, usage: LanguageModelUsage): Reply {
    const parts = this.wellFormedParts();
    const usual = parts.some(({ type }) => type === 'call') ? 'tool_use' : 'end_turn';
    const stop_reason = reason === 'length' ? 'max_tokens' : reason === 'content-filter' ? 'refusal' : usual;
    return { type: 'reply', parts, stop_reason, usage: usageOf(usage) };
  }

  cancelled(): Reply {
    const parts = this.wellFormedParts().flatMap(({ provider: _, ...part }) =>
      part.type === 'text' ? part : [],
    );
    return { type: 'reply', parts, stop_reason: 'cancelled', usage: NO_USAGE };
  }

  private begin<Kind extends Part>(open: Map<string, Kind>, key: string, part: Kind): Kind {
    open.set(key, part);
    this.parts.push(part);
    return part;
  }

  /** Providers refuse to be shown blank text, or half a character, though they write both. */
  private wellFormedParts(): Part[] {
    return this.parts.flatMap((part) => {
      if (part.type !== 'text') return part;
      return part.text.trim() === '' ? [] : { ...part, text: part.text.toWellFormed() };
    });
  }
}

function usageOf({ inputTokens, outputTokens, inputTokenDetails }: LanguageModelUsage): Usage {
  const count = (tokens = 0) => Math.max(0, Math.round(tokens));
  const [read, written] = [
    count(inputTokenDetails.cacheReadTokens),
    count(inputTokenDetails.cacheWriteTokens),
  ];
  return {
    input_tokens: count(count(inputTokens) - read - written),
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
    output_tokens: count(outputTokens),
  };
}
