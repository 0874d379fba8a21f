/** A restriction cannot be enforced, so the program that was to run under it does not start. */
export class Unenforceable {
  constructor(
    readonly cause: string,
    readonly fix: string,
  ) {}
}
