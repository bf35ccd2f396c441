import { NotFoundError, QueryError } from '../profiles/core/errors.js';
import { ask, type Database } from './core/session.js';

/** A row of `argus.noise_rules`. Lengths of time are intervals as PostgreSQL reads them. */
export interface NoiseRule {
  /** A name, in which `*` stands for anything. */
  profile: string;
  hold: string | null;
  cooldown: string | null;
  storm: number | null;
  owner: string;
}

/** Changes only the settings that are given. */
export async function setNoiseRule(
  database: Database,
  profile: string,
  { hold, cooldown, storm }: Partial<Pick<NoiseRule, 'hold' | 'cooldown' | 'storm'>>,
): Promise<NoiseRule> {
  const given = [hold, cooldown, storm].map((setting) => setting !== undefined);
  if (!given.includes(true)) throw new QueryError('nothing was set', { hint: 'Give a hold, a cooldown or a storm.' });
  const [rule] = await ask<NoiseRule>(
    database,
    `
    INSERT INTO argus.noise_rules AS r (profile, hold, cooldown, storm) VALUES ($1, $2, $3, $4)
    ON CONFLICT (profile, owner) DO UPDATE SET
      hold = CASE WHEN $5 THEN excluded.hold ELSE r.hold END,
      cooldown = CASE WHEN $6 THEN excluded.cooldown ELSE r.cooldown END,
      storm = CASE WHEN $7 THEN excluded.storm ELSE r.storm END
    RETURNING r`,
    [profile, hold, cooldown, storm, ...given],
  );
  return rule;
}

export function listNoiseRules(database: Database): Promise<NoiseRule[]> {
  return ask(database, 'SELECT r FROM argus.noise_rules r ORDER BY profile, owner');
}

/** The caller's own rule or, if it has none, those of others that it may edit. */
export async function removeNoiseRule(database: Database, profile: string): Promise<void> {
  const removed = await ask(
    database,
    `
    WITH own AS (SELECT owner FROM argus.noise_rules WHERE profile = $1 AND owner = quote_ident(current_user)::regrole)
    DELETE FROM argus.noise_rules WHERE profile = $1 AND owner = ALL (TABLE own) RETURNING profile`,
    [profile],
  );
  if (removed.length === 0)
    throw new NotFoundError(`you have no noise rule for "${profile}"`, 'See "argus noise list".');
}
