import { type Kysely, sql } from 'kysely';

/** One scheduler runs every kind of work, and repairs are counted. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    -- "apart" is set for a profile that has held others up. It shares no worker with them until its query changes.
    ALTER TABLE argus_private.runs
      ADD apart boolean NOT NULL DEFAULT false,
      ADD repairs bigint NOT NULL DEFAULT 0, ADD repair_cause text, ADD repaired_at timestamptz;

    -- How many profiles have been rebuilt for each cause. Rows are only added, so that no two repairs conflict,
    -- and the engine folds them together from time to time.
    CREATE TABLE argus_private.repairs (cause text NOT NULL, profiles bigint NOT NULL);
    ALTER TABLE argus_private.repairs REPLICA IDENTITY FULL;

    -- All the waiting edits of one profile. The step and the time are those of its first new text, if it has one.
    CREATE TYPE argus_private.merged_revision AS (
      profile_id bigint, is_recheck boolean, cause text, step bigint, clock timestamptz);

    -- What was found of each shape of query that a running statement has registered. No row here is ever committed.
    CREATE UNLOGGED TABLE argus_private.verdicts (
      xid     xid8 DEFAULT pg_current_xact_id(),
      shape   bytea,
      verdict jsonb NOT NULL,
      PRIMARY KEY (xid, shape)
    );

    -- An edit is of a profile or of a stream. One that only asks for a profile to be checked again has a cause.
    ALTER TABLE argus_private.edits ALTER profile_id DROP NOT NULL, ADD stream_id bigint, ADD cause text;
    ALTER TABLE argus_private.revisions ALTER profile_id DROP NOT NULL, ADD stream_id bigint, ADD cause text;
    UPDATE argus_private.edits SET stream_id = -profile_id, profile_id = NULL WHERE profile_id < 0;
    UPDATE argus_private.revisions SET stream_id = -profile_id, profile_id = NULL WHERE profile_id < 0;
    DROP FUNCTION IF EXISTS argus_private.recheck(bigint[]);

    -- Every worker's cost is in one table, under a name such as "lane 3".
    TRUNCATE argus_private.costs;
    ALTER TABLE argus_private.costs DROP profile, ADD worker text PRIMARY KEY;
    DROP FUNCTION IF EXISTS argus_private.time_feed, argus_private.unseat CASCADE;
    ALTER TABLE argus_private.lanes DROP spent, DROP spent_at;
    ALTER TABLE argus_private.feeds DROP spent, DROP spent_at;
  `.execute(db);
}
