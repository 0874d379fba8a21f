// The vocabulary of surfaced values. The engine carries them as plain data, and only front-ends know it.

import * as v from 'valibot';
import type { Value } from '../client/values.ts';

function tagged<const Tag extends string, const Fields extends v.ObjectEntries>(tag: Tag, fields: Fields) {
  return v.object({ tag: v.literal(tag), payload: v.object(fields) });
}

const Surfaced = v.variant('tag', [
  tagged('patch', { path: v.string(), diff: v.string() }),
  tagged('wrote', { path: v.string(), bytes: v.number() }),
  tagged('task', { title: v.string(), done: v.boolean() }),
  tagged('meter', { label: v.string(), value: v.number(), total: v.number() }),
]);

export type Surfaced = v.InferOutput<typeof Surfaced>;

/** A program can surface anything. What is not in the vocabulary means nothing here. */
export function decodeSurface(value: Value): Surfaced | undefined {
  const parsed = v.safeParse(Surfaced, value);
  return parsed.success ? parsed.output : undefined;
}
