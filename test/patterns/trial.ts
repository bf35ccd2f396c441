// Many generated patterns on one changing table, each compared with the reference after every round.
import { setTimeout as sleep } from 'node:timers/promises';
import { createDatabase, type Database } from '../support/database.js';
import { EngineProcess } from '../tools/engine-process.js';
import { Random } from '../tools/random.js';
import { eventually } from '../tools/wait.js';
import { randomKsql } from './generate-ksql.js';
import { randomRecognize } from './generate-recognize.js';
import { applied, COLUMNS, commit, History, type Transaction } from './history.js';
import { answerOf, Judge, observe } from './judge.js';
import { printScript, shrink } from './shrink.js';

export interface TrialOptions {
  seed: number;
  width: number;
  rounds: number;
  /** Runs the engine in a process of its own, and kills it where it would be stopped. */
  kills?: boolean;
  /** How many failures get a shrunk input, which is slow. */
  shrinks?: number;
}

export class Report {
  patterns = 0;
  comparisons = 0;
  comparisonsWithRows = 0;
  tooCostly = 0;
  readonly failures: string[] = [];

  constructor(readonly onFailure: (failure: string) => void = () => undefined) {}
}

class Trial {
  private readonly random: Random;
  private readonly history: History;
  private readonly judges = new Map<string, Judge>();
  private process: EngineProcess | undefined;
  private shrunk = 0;

  constructor(
    private readonly db: Database,
    private readonly options: TrialOptions,
    private readonly report: Report,
  ) {
    this.random = new Random(options.seed);
    this.history = new History(this.random);
  }

  async run() {
    const { db, history, random, options } = this;
    // A pattern may skip to where it cannot, or search too far. The judges say whether it should.
    db.expects(/^(a profile failed|profiles will be rebuilt).*(skip|the search needs more than)/i);
    await db.sql(`CREATE TABLE t ${COLUMNS}`);
    await this.start();
    await commit(db, 't', [history.appends(10, 20)]);
    const later = Math.floor(options.width / 4);
    await this.add(options.width - later, 0);
    await this.check(0, [[{ verb: 'INSERT', rows: history.rows }]]);

    for (let round = 1; round <= options.rounds; round++) {
      if (round === Math.ceil(options.rounds / 3)) await this.add(later, 0.6);
      let { rows } = history;
      const before: Transaction = [{ verb: 'INSERT', rows }];
      const transactions = history.round();
      const interruption = round % 4 === 0 ? random.pick(['before', 'during']) : undefined;
      if (interruption === 'before') await this.stop();
      await commit(db, 't', transactions);
      if (interruption === 'during') await sleep(random.between(0, 30)).then(() => this.stop());
      if (interruption) await this.start();
      for (const transaction of transactions) {
        rows = applied(rows, transaction);
        for (const judge of this.judges.values()) judge.follow(rows);
      }
      await this.check(round, [before, ...transactions]);
    }
  }

  async stop() {
    await (this.process?.kill() ?? this.db.stop());
  }

  private async start() {
    if (this.options.kills) this.process = await new EngineProcess().start(this.db.url);
    else await this.db.start();
    await eventually(() => this.db.sync());
  }

  private async add(count: number, withoutBackfill: number) {
    const { random, history } = this;
    for (let i = 0; i < count; i++) {
      const subject = (random.chance(0.6) ? randomRecognize : randomKsql)(random);
      const backfill = !(
        random.chance(withoutBackfill) &&
        subject.oneRow &&
        Array.isArray(answerOf(subject, history.rows))
      );
      const name = `${backfill ? 'backfilled' : 'unfilled'}_${++this.report.patterns}`;
      await this.db.add(name, subject.sql('t'), { backfill });
      this.judges.set(name, new Judge(subject, history.rows, backfill));
    }
  }

  private async check(round: number, script: Transaction[]) {
    const { db, report, options } = this;
    const observed = await observe(db);
    for (const incident of await db.takeIncidents()) this.fail(`seed ${options.seed}, round ${round}: ${incident}\n`);
    for (const [name, judge] of this.judges) {
      let problem = judge.verdict(observed.get(name)!);
      if (problem && judge.mayLag) {
        await eventually(async () => {
          if ((problem = judge.verdict((await observe(db)).get(name)!))) throw new Error(problem);
        }, 15_000).catch(() => undefined);
      }
      if (judge.expected === 'unknown') report.tooCostly++;
      else report.comparisons++;
      if (Array.isArray(judge.expected) && judge.expected.length > 0) report.comparisonsWithRows++;
      if (!problem) continue;

      this.judges.delete(name);
      await db.sql('DELETE FROM argus.profiles WHERE name = $1', [name]);
      const input =
        this.shrunk++ < (options.shrinks ?? 2) ? await shrink(db, judge.subject, script) : printScript(script);
      this.fail(`seed ${options.seed}, round ${round}, ${name}:\n${judge.subject.sql('t')}\n${problem}\n${input}\n`);
    }
  }

  private fail(failure: string) {
    this.report.failures.push(failure);
    this.report.onFailure(failure);
  }
}

export async function runTrial(options: TrialOptions, report: Report) {
  const db = await createDatabase(undefined, { installed: true });
  const trial = new Trial(db, options, report);
  try {
    await trial.run();
  } finally {
    await trial.stop();
    await db.close();
  }
}
