// A provider on loopback that answers from a script. Like a real one, it refuses a request with a wrong key, a call
// without its result, or more tokens than its window.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { FORMATS, MIDDLE } from './provider-formats.ts';

export const KEY = 'key-for-the-local-server';

/**
 * A step is a reply, `{ status, code, message, headers }`, or a function from the request to either.
 * A reply's call is an input for `run`, or `{ name, json }`. A reply with `middle` awaits it before its last events,
 * and one with `breaks` ends there: by an error `event`, a dropped `socket` or a clean `end`.
 */
export async function serveProvider(provider, script, { window = Number.POSITIVE_INFINITY } = {}) {
  const format = FORMATS[provider];
  const steps = [...script];
  const requests = [];
  let callCount = 0;

  const server = createServer(async (incoming, response) => {
    const refuse = (status, body, headers = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    if (incoming.url !== format.path) return refuse(404, format.error('not_found_error', 'No such path'));
    if (format.keyIn(incoming.headers) !== KEY)
      return refuse(401, format.error('authentication_error', 'Wrong key'));
    const body = await json(incoming);
    const items = format.read(body);
    const tokens = Math.ceil(JSON.stringify(body).length / 4);
    const textsOf = (wanted) => items.flatMap(({ kind, text }) => (kind === wanted ? text : []));
    const request = { body, items, tokens, textsOf };
    requests.push(request);
    const fault = faultIn(items);
    if (fault) return refuse(400, format.error('invalid_request_error', fault));
    if (tokens > window) return refuse(400, format.tooLong(tokens, window));

    const next = steps.shift() ?? { status: 400, message: 'The script has ended' };
    const step = typeof next === 'function' ? await next(request) : next;
    if (step.status)
      return refuse(step.status, format.error(step.code ?? 'api_error', step.message), step.headers);
    const calls = (step.calls ?? []).map(({ name = 'run', json, ...input }) => ({
      id: `call_${++callCount}`,
      name,
      json: json ?? JSON.stringify(input),
    }));
    const usage = { input: tokens, cached: requests.length > 1 ? 100 : 0, output: 20 };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of format.events({ text: '', ...step, calls, usage }, body.model)) {
      if (event !== MIDDLE) response.write(event);
      else if (step.breaks === 'socket') return response.write('\n', () => response.destroy());
      else if (step.breaks) return response.end(step.breaks === 'event' ? format.errorEvent() : '');
      else await step.middle;
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    requests,
    url,
    args: ['--model', `${provider}:${format.model}`, '--base-url', url],
    env: { [`${provider.toUpperCase().replace('-', '_')}_API_KEY`]: KEY },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

function faultIn(items) {
  const open = [];
  for (const { kind, id, text } of items) {
    if (text !== undefined && (text.trim() === '' || !text.isWellFormed()))
      return `a ${kind} is blank or ill-formed`;
    if (kind === 'call') open.push(id);
    else if (kind === 'result' && open.shift() !== id) return `the result ${id} follows no call`;
    else if (kind === 'user' && open.length > 0) break;
  }
  if (open.length > 0) return `the call ${open[0]} has no result`;
  const ends = [items[1].kind, items.at(-1).kind];
  return ends[0] === 'user' && ['user', 'result'].includes(ends[1])
    ? undefined
    : 'the user must speak first and last';
}
