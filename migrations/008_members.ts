import { type Kysely, sql } from 'kysely';

/** The predicate index moves into the engine, so a member is only a profile's place and its literals. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    -- Stored plans have another form now. Each profile is planned again, from the step that its lane had reached.
    UPDATE argus_private.runs r
    SET state = 'pending', from_step = greatest(l.step, r.silent_until),
        from_clock = CASE WHEN r.silent_until > l.step THEN r.from_clock ELSE l.clock END
    FROM argus_private.members m JOIN argus_private.lanes l ON l.id = m.lane
    WHERE m.profile = r.id AND m.arm = 0;
    DELETE FROM argus_private.members;
    DELETE FROM argus_private.lanes;
    DROP TABLE argus_private.filed;

    -- The views that read the old columns are emptied and not dropped, so that their grants stay.
    -- They get their text back in this transaction, with all the other definitions.
    DO $$
    DECLARE
      reader regclass;
    BEGIN
      FOREACH reader IN ARRAY ARRAY[to_regclass('argus.profile_load'), to_regclass('argus_private.group_roots')] LOOP
        CONTINUE WHEN reader IS NULL;
        EXECUTE format('CREATE OR REPLACE VIEW %s AS SELECT %s WHERE false', reader, (
          SELECT string_agg(format('NULL::%s AS %I', format_type(atttypid, atttypmod), attname), ', ' ORDER BY attnum)
          FROM pg_attribute WHERE attrelid = reader));
      END LOOP;
    END
    $$;
    ALTER TABLE argus_private.members DROP arm, DROP scan, DROP key, DROP data, DROP conditions,
      ADD PRIMARY KEY (profile);
  `.execute(db);
}
