// The last background job, which would otherwise be forgotten when its bash ends.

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

/**
 * `$!` cannot be assigned, so each one that bash is sure to expand is given the earlier job as its default.
 * This is not a parser: at the first doubt it stops.
 */
export function recallingLastJob(source: string): string {
  if (!/\$\{?!/.test(source)) return source;
  return source.replace(PIECE, (piece, inert?: string, _job?: string, rest?: string) =>
    (inert ?? rest) ? piece : piece.replace(EXPANSION, (text, job?: string) => (job ? WITH_DEFAULT : text)),
  );
}

/** As a worker, `server &` would end at once, and leave a server that its host can neither read nor stop. */
export function awaitingFinalJob(source: string): string {
  const endsInJob = /^[^&|\\]&$/.test(source.trimEnd().slice(-2));
  return endsInJob ? `${source}\nbuiltin wait \${!-} && builtin wait` : source;
}
