import { type Kysely, sql } from 'kysely';

/** Large work is done in pieces. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    -- Changes to a profile's result that are too many for one transaction, and those that came after them.
    -- A batch arrives as part 0, and is cut into parts if it is large. With no changes, it resolves everything.
    -- It names its profile in full, since that may be deleted first. "growth" is the net number of matches it adds.
    -- "weight" is its size, plus one for each kB of data.
    CREATE SEQUENCE argus_private.batch_id;
    CREATE TABLE argus_private.queued (
      profile    bigint,
      batch      bigint DEFAULT nextval('argus_private.batch_id'),
      part       integer DEFAULT 0,
      name       text NOT NULL,
      owner      regrole NOT NULL,
      version    integer NOT NULL,
      unique_key boolean NOT NULL,
      silent     boolean NOT NULL,
      size       bigint NOT NULL,
      weight     bigint NOT NULL,
      growth     bigint NOT NULL,
      changes    argus_private.match[],
      PRIMARY KEY (profile, batch, part)
    );
    ALTER TABLE argus_private.queued ALTER changes SET STORAGE EXTERNAL;
  `.execute(db);
}
