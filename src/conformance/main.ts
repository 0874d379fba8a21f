// `ral conformance`: the suite, run against a command. It is bundled apart, so that no other role pays for it.

import { complain, say, UsageError } from '../frontend/command-line.ts';
import { signals } from '../os/processes.ts';
import { oneLine } from '../protocol/transports/handshake.ts';
import { runCheck } from './bench.ts';
import { Breach, type Check, unmetNeeds } from './check.ts';
import { EngineCommand } from './engine-command.ts';
import { HELP, type Plan, parseFlags } from './flags.ts';
import { describeResult, type Result, summarise, titleOf } from './verdicts.ts';

export async function main(args: readonly string[]): Promise<number> {
  try {
    const plan = parseFlags(args);
    if (plan !== 'help') return await new Trial(plan).run();
    say(1, HELP);
    return 0;
  } catch (error) {
    if (error instanceof UsageError) return complain(`conformance: ${error.message}`, error.status);
    throw error;
  }
}

class Trial {
  private readonly running = new Set<EngineCommand>();
  /** By the check's place in the plan. */
  private readonly results: (Result | undefined)[] = [];
  private shown = 0;
  private hasFailed = false;
  private interruption: number | undefined;

  constructor(private readonly plan: Plan) {
    // The engines are out of the terminal's reach, so they are ended from here.
    for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM'] as const) {
      process.on(signal, () => {
        this.interruption ??= 128 + signals[signal];
        for (const command of this.running) void command.stop();
      });
    }
  }

  async run(): Promise<number> {
    const { checks, jobs } = this.plan;
    const sameMachine = await this.withCommand((command) => this.greet(command));
    const waiting = checks.entries();
    const work = async () => {
      for (const [place, check] of waiting) {
        this.results[place] = await this.withCommand((command) => this.judge(check, command, sameMachine));
        this.showFinished();
      }
    };
    await Promise.all(Array.from({ length: Math.min(jobs, checks.length) }, work));
    const results = this.results.filter((result) => result !== undefined);
    say(1, summarise(results));
    if (this.interruption !== undefined) return this.interruption;
    if (this.hasFailed) return 1;
    if (results.some(({ kind }) => kind === 'passed')) return 0;
    throw new UsageError('none of those checks applies to this command');
  }

  /** Gives whether the engine is on this machine. */
  private async greet(command: EngineCommand): Promise<boolean> {
    try {
      return (await command.greet()).sameMachine;
    } catch (error) {
      if (this.interruption !== undefined) throw new UsageError('interrupted', this.interruption);
      const name = oneLine(this.plan.argv.join(' '), 'first');
      throw new UsageError(`\`${name}\` ${explained(error, command)}`);
    }
  }

  private async judge(check: Check, command: EngineCommand, sameMachine: boolean): Promise<Result> {
    const subject = command.subject(sameMachine);
    const needs = unmetNeeds(check, subject);
    if (this.interruption !== undefined || (this.hasFailed && this.plan.bail))
      return { check, kind: 'not run' };
    if (needs.length > 0) return { check, kind: 'skipped', needs };
    try {
      await runCheck(check, subject);
      return { check, kind: 'passed' };
    } catch (error) {
      if (this.interruption !== undefined) return { check, kind: 'not run' };
      this.hasFailed = true;
      const law = error instanceof Breach ? error.law : check.law;
      return { check, kind: 'failed', law, reason: explained(error, command) };
    }
  }

  private async withCommand<T>(use: (command: EngineCommand) => Promise<T>): Promise<T> {
    const command = new EngineCommand(this.plan.argv, this.plan.patienceMs);
    this.running.add(command);
    try {
      return await use(command);
    } finally {
      await command.stop();
      this.running.delete(command);
    }
  }

  /** Checks finish in any order, and are shown in that of the plan. */
  private showFinished(): void {
    for (let result = this.results[this.shown]; result; result = this.results[++this.shown]) {
      const { law } = result.check;
      const opensLaw = law !== this.results[this.shown - 1]?.check.law && result.kind !== 'not run';
      say(1, (opensLaw ? `${titleOf(law)}\n` : '') + describeResult(result));
    }
  }
}

function explained(error: unknown, { complaint }: EngineCommand): string {
  const { message } = error as Error;
  return complaint === '' ? message : `${message}\nits standard error ends: ${complaint}`;
}
