import { sql } from 'kysely';
import type { Client } from '../../database/database.js';
import { queries } from '../../database/queries.js';

/** Makes the record of matches agree with argus.alerts again, in case that was edited by hand. */
export async function realign(client: Client, id: number, name: string): Promise<void> {
  const db = queries(client);
  const open = db.selectFrom('argus.alerts as a').where('a.resolved_at', 'is', null);
  const recorded = db
    .selectFrom('argus_private.matches')
    .select('alert')
    .where('profile', '=', id)
    .where('alert', 'is not', null);
  const unrecorded = open
    .select([
      sql.val(id).as('profile'),
      sql`jsonb_hash_extended(to_jsonb(a.id), 0)`.as('hash'),
      sql`to_jsonb(a.id)`.as('key'),
      'a.id',
      'a.data',
    ])
    .where('a.profile', '=', name)
    .where('a.id', 'not in', recorded.$narrowType<{ alert: number }>());
  await db
    .with('dropped', (cte) =>
      cte
        .deleteFrom('argus_private.matches as m')
        .where('m.profile', '=', id)
        .where('m.alert', 'is not', null)
        .where((eb) => eb.not(eb.exists(open.select('a.id').where('a.id', '=', eb.ref('m.alert').$notNull())))),
    )
    .with('copied', (cte) =>
      cte
        .updateTable('argus_private.matches as m')
        .from('argus.alerts as a')
        .set({ data: sql`a.data` })
        .where('m.profile', '=', id)
        .whereRef('a.id', '=', 'm.alert')
        .where('a.resolved_at', 'is', null)
        .whereRef('a.data', '<>', 'm.data'),
    )
    .insertInto('argus_private.matches')
    .columns(['profile', 'hash', 'key', 'alert', 'data'])
    .expression(unrecorded)
    .execute();
}
