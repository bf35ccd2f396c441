import type { Database } from '../support/database.js';
import { DAY, ManualClock } from '../tools/clock.js';

/**
 * Registers each case under its index, and feeds an engine one day's `inserts` at a time.
 * Returns what each case fired on each day.
 */
export async function feedByDay(
  db: Database,
  cases: readonly { query: string; key: string[] | null }[],
  first: number,
  days: number,
  inserts: (day: string) => string,
) {
  const fired = cases.map(() => [] as object[]);
  const clock = new ManualClock(first - 1);
  await db.start({ clock: clock.read });
  for (const [i, { query, key }] of cases.entries()) await db.add(String(i), query, { key, backfill: true });
  await db.sync();
  for (let n = 0; n < days; n++) {
    const day = new Date(first + n * DAY).toISOString().slice(0, 10);
    const [{ last }] = await db.sql('SELECT coalesce(max(seq), 0) AS last FROM argus.alert_events');
    // With the engine stopped, the day's rows and its time arrive in one step.
    await db.stop();
    await db.sql(inserts(day));
    clock.advance(DAY);
    await db.start({ clock: clock.read });
    await db.sync();
    const counts = await db.sql(
      `
      SELECT count(*) FILTER (WHERE kind = 'raised' AND seq > $1)::int AS raised,
             count(*) FILTER (WHERE kind = 'resolved' AND seq > $1)::int AS resolved,
             (count(*) FILTER (WHERE kind = 'raised') - count(*) FILTER (WHERE kind = 'resolved'))::int AS open
      FROM argus.profiles p LEFT JOIN argus.alert_events e ON e.profile = p.name GROUP BY p.id ORDER BY p.id`,
      [last],
    );
    counts.forEach((count, i) => fired[i].push({ day, ...count }));
  }
  return fired;
}
