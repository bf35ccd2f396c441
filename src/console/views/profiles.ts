import { type Client, rowsOf } from '../../database/database.js';
import { type Profile, type ProfileFilter, showProfile } from '../../profiles/core/read.js';
import type { Load, ProfilePage, ProfileRow, SilenceRow } from '../core/api.js';

export const ORDERS = {
  name: 'name',
  lag: 'lag DESC NULLS LAST, name',
  cost: 'cost DESC, name',
  open: 'open_alerts DESC, name',
};

/** A sparkline counts no more than this many of a profile's alerts. */
const SPARKLINE_ALERTS = 1000;
const HOURS = 24;
const MAX_SILENCES = 20;

const LOAD =
  `date_part('epoch', lag) * 1000 AS lag, date_part('epoch', cost) * 1000 AS cost, ` +
  `open_alerts::float8 AS "openAlerts"`;

const HOURLY = `
  WITH latest AS (
    SELECT floor(date_part('epoch', now() - raised_at) / 3600) AS age FROM argus.alerts a
    WHERE a.profile = ANY (ARRAY[p.name, NULL]) ORDER BY a.profile DESC, a.id DESC LIMIT ${SPARKLINE_ALERTS}),
  counted AS (SELECT age, count(*) AS alerts FROM latest GROUP BY 1),
  reach AS (SELECT CASE WHEN sum(alerts) = ${SPARKLINE_ALERTS} THEN max(age) END AS age FROM counted)
  SELECT json_agg(CASE WHEN hour > reach.age THEN NULL ELSE coalesce(c.alerts, 0) END ORDER BY hour DESC)
  FROM reach, generate_series(0, ${HOURS - 1}) AS hour LEFT JOIN counted c ON c.age = hour`;

/** The page is chosen first, so that alerts are counted for its profiles alone. */
export async function pageOfProfiles(
  client: Client,
  { search, state, limit, offset }: ProfileFilter,
  order: keyof typeof ORDERS,
): Promise<ProfilePage> {
  const page = await rowsOf<{ name: string; total: number }>(
    client,
    `
    SELECT name, count(*) OVER ()::integer AS total
    FROM argus.profile_status ${order === 'name' ? '' : 'JOIN argus.profile_load USING (name)'}
    WHERE ($1::text IS NULL OR strpos(lower(name), lower($1)) > 0) AND ($2::text IS NULL OR state = $2)
    ORDER BY ${ORDERS[order]} LIMIT $3 OFFSET $4`,
    [search, state, limit, offset],
  );
  const profiles = await rowsOf<ProfileRow>(
    client,
    `
    SELECT name, s.state, s.strategy, s.error, p.severity, ${LOAD}, (${HOURLY}) AS hours
    FROM argus.profiles p JOIN argus.profile_status s USING (name) JOIN argus.profile_load l USING (name)
    WHERE s.name = ANY ($1) AND l.name = ANY ($1) AND p.name = ANY ($1) ORDER BY array_position($1, name)`,
    [page.map(({ name }) => name)],
  );
  return { total: page.at(0)?.total ?? 0, profiles };
}

export async function profileWithLoad(
  client: Client,
  name: string,
): Promise<Profile & Load & { silences: SilenceRow[] }> {
  const profile = await showProfile(client, name);
  const [load] = await rowsOf<Load>(client, `SELECT ${LOAD} FROM argus.profile_load WHERE name = $1`, [name]);
  const silences = await rowsOf<SilenceRow>(
    client,
    `
    SELECT id, ends_at AS "endsAt", reason, match <> '{}' AS "isPartial" FROM argus.silences
    WHERE profile = $1 AND starts_at <= now() AND ends_at > now() ORDER BY ends_at DESC LIMIT ${MAX_SILENCES}`,
    [name],
  );
  return { ...profile, ...load, silences };
}
