// What a failed request means: try again, send less, or give up.

import { APICallError } from 'ai';
import * as v from 'valibot';

export interface Failure {
  readonly kind: 'passing' | 'unreachable' | 'too-long' | 'unauthorised' | 'lasting';
  readonly message: string;
  /** How long the provider asked us to wait. */
  readonly waitMs?: number | undefined;
}

const LONGEST_MESSAGE = 600;
/** Providers give this no status of its own, and servers differ in their words. */
const TOO_LONG =
  /prompt is too long|context[ _](length|window|size|limit)|request_too_large|too many (input )?tokens|maximum (prompt|model) length/i;
const OUT_OF_CREDIT = /insufficient_quota/;

/** An error event within a stream, as the provider's library passes it on. */
const StreamedError = v.looseObject({ message: v.string() });
const LASTING_EVENT = /invalid_request|authentication|permission|not_found|billing|insufficient_quota/;

export function classify(error: unknown): Failure {
  if (APICallError.isInstance(error)) return classifyResponse(error);
  const message = shorten(v.is(StreamedError, error) ? error.message : String(error));
  if (error instanceof Error) {
    // A stream that broke off or was garbled. Anything else is a request that could not be made.
    const isBroken = /^AI_(InvalidResponseData|JSONParse|TypeValidation|EmptyResponseBody)/.test(error.name);
    return { kind: isBroken || message === 'terminated' ? 'passing' : 'lasting', message };
  }
  const event = JSON.stringify(error) ?? '';
  return {
    kind: TOO_LONG.test(event) ? 'too-long' : LASTING_EVENT.test(event) ? 'lasting' : 'passing',
    message,
  };
}

function classifyResponse(error: APICallError): Failure {
  const { statusCode: status, responseBody: body = '', responseHeaders: headers = {} } = error;
  if (status === undefined) {
    const isAbsent = v.is(v.object({ code: v.picklist(['ECONNREFUSED', 'ENOTFOUND']) }), error.cause);
    return { kind: isAbsent ? 'unreachable' : 'passing', message: shorten(`${error.url}: ${error.message}`) };
  }
  if (status < 300) return { kind: 'passing', message: 'the connection broke in the middle of the reply' };
  // Without `data`, the body was in no form that the library knows, and the message is only the status's name.
  const said = error.data === undefined && body ? body : error.message;
  const message = shorten(`status ${status}${status === 404 ? ` from ${error.url}` : ''}: ${said}`);
  if (status === 401) return { kind: 'unauthorised', message };
  if (status === 413 || (status !== 429 && TOO_LONG.test(body))) return { kind: 'too-long', message };
  const isPassing = (error.isRetryable || status >= 500) && !OUT_OF_CREDIT.test(body);
  return { kind: isPassing ? 'passing' : 'lasting', message, waitMs: requestedWait(headers) };
}

function requestedWait(headers: Readonly<Record<string, string>>): number | undefined {
  const after = headers['retry-after'] ?? '';
  const readings = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return readings.find((ms) => ms >= 0);
}

function shorten(text: string): string {
  const line = text.slice(0, LONGEST_MESSAGE).toWellFormed().replace(/\s+/g, ' ').trim();
  return text.length > LONGEST_MESSAGE ? `${line}…` : line;
}
