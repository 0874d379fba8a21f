/** Those who want to know when something has changed. */
export class Waiters {
  private callbacks: Set<() => void> | undefined;

  readonly add = (wake: () => void): (() => void) => {
    this.callbacks ??= new Set();
    this.callbacks.add(wake);
    return () => this.callbacks?.delete(wake);
  };

  readonly wake = (): void => {
    if (this.callbacks) for (const wake of this.callbacks) wake();
  };
}
