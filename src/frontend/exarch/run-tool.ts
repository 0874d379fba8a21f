// The one tool: how it is described to a model, and what a call of it must hold.

import * as v from 'valibot';
import type { ToolCall } from '../agent/tool-session.ts';
import type { Call } from './records.ts';

const USUAL_SECONDS = 30;
const MOST_SECONDS = 3600;

export const RUN_TOOL = {
  name: 'run',
  description:
    'Run source as one turn of a persistent shell session, and get its stdout, stderr, value and status. ' +
    'Standard input is empty and there is no terminal. Long output is cut in the middle and kept in a file.',
  schema: {
    type: 'object',
    properties: {
      source: { type: 'string' },
      language: { type: 'string', enum: ['ral', 'bash'], description: 'Defaults to ral.' },
      timeout: {
        type: 'number',
        description: `Seconds until the turn is stopped. Defaults to ${USUAL_SECONDS}; at most ${MOST_SECONDS}.`,
      },
    },
    required: ['source'] as string[],
    additionalProperties: false,
  },
} as const;

const SECONDS = `\`timeout\` is a number of seconds, more than 0 and at most ${MOST_SECONDS}`;

const Input = v.strictObject(
  {
    source: v.string('`source` is a string'),
    language: v.nullish(v.picklist(['ral', 'bash'], '`language` is "ral" or "bash"'), 'ral'),
    timeout: v.nullish(
      v.pipe(v.number(SECONDS), v.gtValue(0, SECONDS), v.maxValue(MOST_SECONDS, SECONDS)),
      USUAL_SECONDS,
    ),
  },
  'the arguments are one JSON object, with `source` and no other keys but `language` and `timeout`',
);

/** Gives the turn that a call asks for, or what is wrong with it. */
export function turnFor({ name, input }: Call): ToolCall | string {
  if (name !== RUN_TOOL.name) return `there is no tool \`${name}\`; the only one is \`${RUN_TOOL.name}\``;
  const { success, output, issues } = v.safeParse(Input, input);
  if (!success) return issues[0].message;
  return { source: output.source, language: output.language, timeoutMs: Math.ceil(output.timeout * 1000) };
}
