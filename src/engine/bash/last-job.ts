// `$!` cannot be assigned, so a new bash cannot be told of the last background job. Instead, each `$!` that bash
// is sure to expand is given that job as its default. This is not a parser: at the first doubt it stops.

/** Holds the process id of the last job that an earlier source started. */
export const JOB_VARIABLE = '__ral_job';

const WITH_DEFAULT = `\${!-$${JOB_VARIABLE}}`;

const EXPANSION = /\\.|\$\$|(\$!|\$\{!\})/gs;
const SIMPLE_DOUBLE_QUOTES = /"(?:\\.|[^"\\`$]|\$(?![({[])|\$\{(?:\w+|!)\}){0,4096}"/;
const SINGLE_QUOTES_OR_COMMENT = /'[^']*'|(?<![^\s;&|(]|\\.)#[^\n]*/;
/** These have quoting rules of their own. */
const DOUBT = /(?:<<|["'`]|\$'|\$\{(?!\w+\})|\)#).*/;

const PIECE = new RegExp(
  `(${SINGLE_QUOTES_OR_COMMENT.source})|${EXPANSION.source}|${SIMPLE_DOUBLE_QUOTES.source}|(${DOUBT.source})`,
  'gs',
);

export function recallingLastJob(source: string): string {
  if (!/\$\{?!/.test(source)) return source;
  return source.replace(PIECE, (piece, inert?: string, _job?: string, rest?: string) =>
    (inert ?? rest) ? piece : piece.replace(EXPANSION, (text, job?: string) => (job ? WITH_DEFAULT : text)),
  );
}
