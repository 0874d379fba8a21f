// Tests that read as shell transcripts.
//
//     # A heading starts a test, in a fresh session and an empty directory
//     // A comment.
//     ~> echo 'a turn';
//        echo 'goes on over lines that are indented by three'
//     a turn
//     goes on over lines that are indented by three
//     ~> warn careful; return [1, 2]
//     stderr: careful
//     => [1, 2]
//     ~> fail oops
//     error[R0001] at 1:1: oops
//     status 1
//
// An output line that is empty, or could be taken for something else, is written after `|`. `<dir>` is the
// test's directory, and `…` in an expected line matches any text. RAL_BLESS=1 rewrites what does not match.

import { expect, test } from 'vitest';
import { testSession } from './sessions.ts';

const PROMPT = '~> ';
const CONTINUATION = '   ';

function parse(text) {
  const sections = [];
  for (const [index, line] of text.split('\n').entries()) {
    const turn = sections.at(-1)?.turns.at(-1);
    if (line.startsWith('# ')) sections.push({ title: line.slice(2), turns: [] });
    else if (line.startsWith(PROMPT)) {
      sections.at(-1).turns.push({
        source: line.slice(PROMPT.length),
        expected: [],
        line: index + 1,
        outputAt: index + 1,
      });
    } else if (line.startsWith(CONTINUATION) && turn?.outputAt === index) {
      turn.source += `\n${line.slice(CONTINUATION.length)}`;
      turn.outputAt++;
    } else if (line !== '' && !line.startsWith('//')) turn.expected.push(line);
  }
  return sections;
}

function linesOf(bytes, prefix) {
  const lines = bytes.toString().split('\n');
  const unended = lines.pop();
  if (unended !== '') lines.push(unended);
  const shown = lines.map((line) => {
    const visible = line.replace(
      /[^\t\P{Cc}]/gu,
      (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`,
    );
    const isAmbiguous = /^($|\s|#|\/\/|~>|=>|\||\(no newline|stderr:|status \d|error\[|warning\[|hint:)/.test(
      visible,
    );
    return prefix === '' && isAmbiguous ? `|${visible}` : prefix + visible;
  });
  return unended === '' ? shown : [...shown, '(no newline)'];
}

function describeReport(report, directory) {
  const lines = [...linesOf(report.stdout, ''), ...linesOf(report.stderr, 'stderr: ')];
  for (const { code, message, hint, source, span } of report.diagnostics) {
    const place = `${source === '<turn>' ? '' : `${source}:`}${span.line}:${span.column}`;
    lines.push(
      ...`${code.startsWith('W') ? 'warning' : 'error'}[${code}] at ${place}: ${message}`.split('\n'),
    );
    lines.push(...(hint?.split('\n').map((line) => `hint: ${line}`) ?? []));
  }
  if (report.outcome === 'ok' && report.value !== '()')
    lines.push(...report.value.split('\n').map((line) => `=> ${line}`));
  if (report.outcome === 'exit') lines.push(`exit ${report.status}`);
  else if (report.status !== 0) lines.push(`status ${report.status}`);
  return lines.map((line) => line.replaceAll(directory, '<dir>'));
}

function matches(expected, actual) {
  const parts = expected.split('…').map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`, 's').test(actual);
}

/** Declares a test for each heading. Returns a function that gives the text with what really happened. */
export function transcriptTests(text) {
  const corrections = [];
  for (const { title, turns } of parse(text)) {
    test(title, async () => {
      const { session, directory } = await testSession();
      expect(turns).not.toHaveLength(0);
      for (const turn of turns) {
        const report = await session.run(turn.source, { result: 'rendered', timeoutMs: 30_000 });
        const actual = describeReport(report, directory).map((line, index) =>
          turn.expected[index] !== undefined && matches(turn.expected[index], line)
            ? turn.expected[index]
            : line,
        );
        corrections.push({ ...turn, actual });
        if (process.env.RAL_BLESS) continue;
        expect.soft(actual.join('\n'), `line ${turn.line}: ${turn.source}`).toBe(turn.expected.join('\n'));
      }
    });
  }
  return () => {
    const lines = text.split('\n');
    for (const { outputAt, expected, actual } of corrections.toReversed())
      lines.splice(outputAt, expected.length, ...actual);
    return lines.join('\n');
  };
}
