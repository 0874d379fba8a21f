/** Those who want to know when something has changed. */
export class Waiters {
  readonly add = this.subscribe.bind(this);
  private callbacks: Set<() => void> | undefined;

  wake(): void {
    if (this.callbacks) for (const wake of this.callbacks) wake();
  }

  private subscribe(wake: () => void): () => void {
    this.callbacks ??= new Set();
    this.callbacks.add(wake);
    return () => this.callbacks?.delete(wake);
  }
}
