-- Repairs a source's capture after its mark has changed, and has everything on it recomputed if need be.
CREATE OR REPLACE FUNCTION argus_private.follow_source(source_id integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  latest text;
BEGIN
  -- The mark that is stored must be one under which capture was seen to fit.
  WHILE latest IS DISTINCT FROM argus_private.capture_mark(source_id) LOOP
    latest := argus_private.capture_mark(source_id);
    BEGIN
      PERFORM argus_private.capture(relation) FROM argus_private.sources WHERE id = source_id;
    EXCEPTION WHEN lock_not_available OR transaction_rollback OR insufficient_resources THEN
      RAISE;
    WHEN OTHERS THEN
      -- Its profiles are analysed again, and fail with the cause, so that no sync waits for a repair that cannot be
      -- made.
      PERFORM argus_private.recheck(ARRAY(
        SELECT p.id FROM argus.profiles p, argus_private.sources s
        WHERE s.id = source_id AND p.analysis -> 'tables' ? s.relation::text), 'schema');
    END;
  END LOOP;
  IF EXISTS (SELECT FROM argus_private.source_marks m
             WHERE m.source = source_id AND argus_private.needs_recomputing(m.mark, latest))
  THEN
    PERFORM argus_private.note_drift(source_id);
  END IF;
  INSERT INTO argus_private.source_marks SELECT source_id, latest WHERE latest IS NOT NULL
  ON CONFLICT (source) DO UPDATE SET mark = excluded.mark;
END
$$;
