// A group's aggregates, prepared to run.
import type { Aggregate, Runner } from '../../../../mining/core/aggregate.js';
import { findAggregate, makeCall } from '../../../../mining/core/call.js';
import { PARTS } from '../../../../mining/standard/parts.js';
import { Partitioning } from '../../../../mining/windows/partition.js';
import { Track } from '../../../../mining/windows/track.js';
import type { Owner } from '../core/owner.js';
import { type CallGroup, type Stage, windowOf } from '../core/plan.js';
import { SqlRunner } from '../core/sql-aggregate.js';

export interface AggregateHost {
  readonly known: readonly Aggregate[];
  readonly progress: () => void;
}

function trackOf(known: readonly Aggregate[], step: Stage): Track {
  const window = windowOf(step);
  if (step.sql) return new Track(new SqlRunner(step.sql), window, step.reads);
  const part = PARTS.find(({ name }) => name === step.aggregate);
  if (part)
    return new Track(
      part.prepare({ ...makeCall(known, part, [], {}, window), options: step.options }),
      window,
      step.reads,
    );
  const aggregate = findAggregate(known, step.aggregate);
  return new Track(
    aggregate.prepare(makeCall(known, aggregate, step.arguments, step.options, window)),
    window,
    step.reads,
    aggregate.classifies,
  );
}

export class Machine {
  readonly partitioning: Partitioning;
  /** For a task that only applies the model, whose partitions are then the learner's. */
  readonly applier: Track | undefined;
  readonly sqlRunners: readonly SqlRunner[];

  constructor(
    { known, progress }: AggregateHost,
    readonly group: CallGroup,
  ) {
    const { steps, carried } = group.applies?.learner ?? group;
    const tracks = steps.map((step) => trackOf(known, step));
    const runners: Runner<unknown>[] = tracks.map(({ runner }) => runner);
    this.partitioning = new Partitioning(tracks, carried, progress);
    if (group.applies) {
      const [{ sql, reads }, { sharedTables }] = [group.steps[0], group.applies];
      const borrowed = steps[0].sql?.tables.filter(({ name }) => sharedTables.includes(name)) ?? [];
      if (sql)
        runners.push(
          new SqlRunner(
            {
              ...sql,
              tables: [...borrowed, ...sql.tables.filter(({ name }) => !borrowed.some((table) => table.name === name))],
            },
            sharedTables,
          ),
        );
      this.applier = new Track(runners[runners.length - 1], tracks[0].window, reads);
    }
    this.sqlRunners = runners.filter((runner) => runner instanceof SqlRunner);
  }

  /** Whether argus.models has anything to show of a call. PostgreSQL's own aggregates have no label. */
  isModel(call: number): boolean {
    const { runner, classifies } = this.partitioning.tracks[call];
    return this.group.steps[call].label !== '' && (classifies || runner.describe !== undefined);
  }

  get hasModels(): boolean {
    return this.partitioning.tracks.some((_, call) => this.isModel(call));
  }

  async settle(owner: Owner): Promise<void> {
    for (const runner of this.sqlRunners) await runner.settle(owner);
  }
}
