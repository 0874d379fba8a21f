// The one rule for lines: each ends at LF or CRLF, the last need not end, and a lone CR is text.

export class LineCursor {
  private at = 0;
  private readonly hasReturns: boolean;

  constructor(private readonly text: string) {
    this.hasReturns = text.includes('\r');
  }

  next(): string | undefined {
    const { text, at } = this;
    if (at >= text.length) return undefined;
    const end = text.indexOf('\n', at);
    if (end < 0) {
      this.at = text.length;
      return text.slice(at);
    }
    this.at = end + 1;
    return text.slice(at, this.hasReturns && end > at && text[end - 1] === '\r' ? end - 1 : end);
  }
}

export function withoutLineEnd(text: string): string {
  return text.endsWith('\n') ? text.slice(0, text.endsWith('\r\n') ? -2 : -1) : text;
}
