// A key that reaches a program as it exits is lost, and a loop of brief commands spends a quarter of its time so.
// A command that has been brief each time round therefore starts without the terminal, so that the front-end hears
// the keys. It is given the terminal if it lasts, or reaches for it.

import type { Site } from '../../language/site.ts';

export const BRIEF_MS = 10;
const RUNS_TO_TRUST = 4;

/** Of the commands of one job, by where they are written. */
export class Pace {
  private readonly briefRuns = new Map<Site, number>();

  expectsBrief(site: Site): boolean {
    return (this.briefRuns.get(site) ?? 0) >= RUNS_TO_TRUST;
  }

  ended(site: Site, tookMs: number): void {
    const runs = this.briefRuns.get(site) ?? 0;
    this.briefRuns.set(site, tookMs < BRIEF_MS ? runs + 1 : Math.min(runs, 0));
  }

  neededTerminal(site: Site): void {
    this.briefRuns.set(site, Number.NEGATIVE_INFINITY);
  }
}
