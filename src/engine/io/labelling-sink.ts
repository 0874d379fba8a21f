// Output with a label before each line, as `watch` shows it.

import { ForwardingSink, type Sink } from './sink.ts';

/** A line longer than this is shown in parts, rather than held. */
const LONGEST_LINE_BYTES = 2 ** 20;
const NEWLINE = Buffer.from('\n');

/** Passes on whole lines only, so that those of several workers never mix. */
export class LabellingSink extends ForwardingSink {
  private readonly label: Buffer;
  private partial = Buffer.alloc(0);

  constructor(target: Sink, label: string) {
    super(target);
    this.label = Buffer.from(label);
  }

  accept(bytes: Buffer): void {
    const text = Buffer.concat([this.partial, bytes]);
    const parts: Buffer[] = [];
    let start = 0;
    for (let end = text.indexOf(NEWLINE, this.partial.length); end >= 0; end = text.indexOf(NEWLINE, start)) {
      parts.push(this.label, text.subarray(start, end + 1));
      start = end + 1;
    }
    this.partial = text.subarray(start);
    if (parts.length > 0) this.forward(Buffer.concat(parts));
    if (this.partial.length > LONGEST_LINE_BYTES) this.endLine();
  }

  endLine(): void {
    if (this.partial.length > 0) this.accept(NEWLINE);
  }
}
