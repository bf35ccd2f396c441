// Brings argus.models up to date.
// That is put off until a sync or a pause, since a model's description is as large as the model.
import { sql } from 'kysely';
import { type Client, transaction } from '../../../database/database.js';
import { queries } from '../../../database/queries.js';
import { Owner } from '../core/owner.js';
import type { StreamPlan } from '../core/plan.js';
import { begin, type Stream } from '../core/stream.js';
import type { TurnContext } from './batch.js';
import { Machine } from './machine.js';
import type { Held } from './states.js';

/** JSON has no NaN and no infinities. */
function toJson(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) =>
    typeof each === 'number' && !Number.isFinite(each) ? String(each) : each,
  );
}

const NAMES = ['hash', 'call', 'label', 'aggregate', 'partition'] as const;
const FIGURES = ['rows', 'tested', 'correct', 'repeated', 'content'] as const;

async function storeModels(client: Client, holder: number, models: readonly object[]): Promise<void> {
  const columns = [...NAMES, ...FIGURES];
  await queries(client)
    .insertInto('argus_private.stream_models')
    .columns(['holder', ...columns])
    .expression(
      sql`SELECT ${holder}, ${sql.join(columns.map((name) => sql.ref(name)))}
          FROM json_populate_recordset(NULL::argus_private.stream_models, ${toJson(models)})`,
    )
    .onConflict((conflict) =>
      conflict
        .columns(['holder', 'hash', 'call'])
        .doUpdateSet((eb) => Object.fromEntries(FIGURES.map((name) => [name, eb.ref(`excluded.${name}`)]))),
    )
    .execute();
}

async function describe(owner: Owner, machine: Machine, portion: readonly Held[]): Promise<object[]> {
  const {
    partitioning,
    group: { steps, keyNames },
  } = machine;
  const models = portion.flatMap((held) =>
    partitioning.tracks.flatMap((track, call) =>
      machine.isModel(call)
        ? [{ held, call, track, state: track.runner.describe && track.current(held.partition.tracks[call]) }]
        : [],
    ),
  );
  await machine.settle(owner);
  return models.map(({ held: { key, hash, partition }, call, track, state }) => {
    const { tested, correct, repeated } = partition.tracks[call];
    const values = JSON.parse(key) as unknown[];
    partitioning.progress();
    return {
      hash,
      call,
      label: steps[call].label,
      aggregate: steps[call].aggregate,
      rows: partition.count,
      tested,
      correct,
      repeated,
      partition: Object.fromEntries(keyNames.map((name, i) => [name, values[i]])),
      content: track.runner.describe?.(state),
    };
  });
}

export async function describeModels(turnContext: TurnContext, stream: Stream, plan: StreamPlan): Promise<void> {
  const { client, states } = turnContext;
  for (const group of plan.groups.filter(({ applies, steps }) => !applies && steps.some(({ label }) => label))) {
    await transaction(
      client,
      async () => {
        // A stream that is being deleted takes its models with it.
        await queries(client)
          .selectFrom('argus_private.stream_runs')
          .select('id')
          .where('id', '=', stream.id)
          .forKeyShare()
          .execute();
        const stale = await queries(client)
          .deleteFrom('argus_private.stale_models')
          .where('holder', '=', group.holder)
          .where('key', '^@', `${group.prefix}[`)
          .returning('key')
          .execute();
        const keys = stale.map(({ key }) => key.slice(group.prefix.length));
        if (keys.length === 0) return;
        const machine = new Machine(turnContext, group);
        await states.visit(client, machine, keys, async (portion) => {
          await storeModels(client, group.holder, await describe(new Owner(client, stream), machine, portion));
        });
      },
      `${begin(stream)} SET LOCAL idle_in_transaction_session_timeout = 0`,
    );
  }
}
