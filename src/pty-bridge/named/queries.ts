// What `ral sessions` and a named session say to each other. Asking does not take the session over.

import * as v from 'valibot';

export const Query = v.strictObject({ type: v.literal('query'), action: v.picklist(['describe', 'end']) });

export const Description = v.object({
  type: v.literal('description'),
  /** The engine's. */
  pid: v.optional(v.number()),
  startedAt: v.number(),
  isAttached: v.boolean(),
  hasTerminal: v.boolean(),
  running: v.optional(v.string()),
});

export type Query = v.InferOutput<typeof Query>;
export type Description = v.InferOutput<typeof Description>;
