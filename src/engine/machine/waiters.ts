/** Those who want to know when something has changed. */
export class Waiters {
  private readonly callbacks = new Set<() => void>();

  readonly add = (wake: () => void): (() => void) => {
    this.callbacks.add(wake);
    return () => this.callbacks.delete(wake);
  };

  readonly wake = (): void => {
    for (const wake of this.callbacks) wake();
  };
}
