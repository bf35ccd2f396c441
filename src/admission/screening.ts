// A table or a right may have changed since a profile was registered, so it is analysed again before it is computed.
import { sql } from 'kysely';
import { groupBy } from '../../common/collections.js';
import { type Definition, loadDefinitions } from '../catalog/definitions.js';
import type { Client } from '../database/database.js';
import { diagnose, type Failure } from '../database/failures.js';
import { queries } from '../database/queries.js';
import type { Runtime } from '../scheduler/runtime.js';

type Finding = 'same' | 'changed' | Failure;

const isPassing = (finding: Finding): boolean => typeof finding === 'object' && finding.kind === 'passing';

/** `captured` gathers the tables whose capture has been seen to, which costs more than the analysis does. */
async function examine(client: Client, id: number, captured: Set<string>): Promise<Finding> {
  try {
    const profile = await queries(client)
      .selectFrom('argus.profiles')
      .select([
        sql<boolean>`analysis = argus_private.reanalyze(id, ${[...captured]})`.as('isSame'),
        sql<string[]>`analysis -> 'tables'`.as('tables'),
      ])
      .where('id', '=', id)
      .executeTakeFirst();
    if (!profile?.isSame) return 'changed';
    for (const table of profile.tables) captured.add(table);
    return 'same';
  } catch (error) {
    return diagnose(error);
  }
}

/** Returns the profiles that are as they were. One of each shape and owner shows whether the others need looking at. */
export async function screen(runtime: Runtime, client: Client, ids: readonly number[]): Promise<Definition[]> {
  const { roster, failures } = runtime;
  const loaded = await loadDefinitions(client, ids);
  const started = runtime.clock.now();
  const captured = new Set<string>();
  const findings = new Map<number, Finding>();
  for (const [first, ...others] of groupBy(loaded, ({ shape, owner, stale, id }) =>
    stale || roster.failed.has(id) ? id : `${shape} ${owner}`,
  ).values()) {
    const finding = await examine(client, first.id, captured);
    findings.set(first.id, finding);
    for (const { id } of others)
      findings.set(id, finding === 'same' || isPassing(finding) ? finding : await examine(client, id, captured));
  }

  const faults = [...findings].flatMap(([id, failure]) => (typeof failure === 'object' ? [{ id, failure }] : []));
  for (const alike of groupBy(faults, ({ failure }) => failure.error.message).values())
    await failures.afterComputing(
      client,
      alike.map(({ id }) => id),
      alike[0].failure,
      started,
    );
  // Those that are edited or redefined come round again, once their new tables are being followed.
  failures.postpone(ids.filter((id) => !findings.has(id)));
  await roster.reload(
    client,
    ids.filter((id) => findings.get(id) === 'changed'),
  );
  return loaded.filter(({ id }) => findings.get(id) === 'same');
}
