// A table or a right may have changed since a profile was registered, so it is analysed again before it is computed.
import { groupBy } from '../../common/collections.js';
import { type Definition, loadDefinitions } from '../catalog/definitions.js';
import { type Client, valueOf } from '../database/database.js';
import { diagnose, type Failure } from '../database/failures.js';
import type { Runtime } from '../scheduler/runtime.js';

type Finding = 'same' | 'changed' | Failure;

const isPassing = (finding: Finding): boolean => typeof finding === 'object' && finding.kind === 'passing';

function examine(client: Client, id: number): Promise<Finding> {
  return valueOf<boolean | undefined>(
    client,
    'SELECT analysis = argus_private.reanalyze(id) FROM argus.profiles WHERE id = $1',
    [id],
  ).then(
    (same): Finding => (same ? 'same' : 'changed'),
    (error: unknown) => diagnose(error),
  );
}

/** Returns the profiles that are as they were. One of each shape and owner shows whether the others need looking at. */
export async function screen(runtime: Runtime, client: Client, ids: readonly number[]): Promise<Definition[]> {
  const { roster, failures } = runtime;
  const loaded = await loadDefinitions(client, ids);
  const started = runtime.clock.now();
  const findings = new Map<number, Finding>();
  for (const [first, ...others] of groupBy(loaded, ({ shape, owner, stale, id }) =>
    stale || roster.failed.has(id) ? id : `${shape} ${owner}`,
  ).values()) {
    const finding = await examine(client, first.id);
    findings.set(first.id, finding);
    for (const { id } of others)
      findings.set(id, finding === 'same' || isPassing(finding) ? finding : await examine(client, id));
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
