-- One attempt at starting or repairing capture on some tables, leaving out `omit` if that is given.
CREATE OR REPLACE FUNCTION argus_private.refit(relations regclass[], omit text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  target regclass;
  watched argus_private.sources;
  is_new boolean;
  logged_all boolean;
  only_numbers boolean;
BEGIN
  PERFORM argus_private.lock_tables(relations);
  FOREACH target IN ARRAY relations LOOP
    INSERT INTO argus_private.sources (relation, columns) VALUES (target, '[]') ON CONFLICT (relation) DO NOTHING;
    is_new := FOUND;
    SELECT * INTO watched FROM argus_private.sources WHERE relation = target FOR NO KEY UPDATE;
    IF NOT FOUND THEN
      RAISE lock_not_available USING MESSAGE = 'the table was released meanwhile';
    END IF;
    -- Someone else may have done the work while we waited.
    CONTINUE WHEN NOT is_new AND watched.omitted = coalesce(omit, watched.omitted) AND argus_private.is_fit(target);

    watched.omitted := coalesce(omit, watched.omitted);
    -- A new column, or the new object ids of a restore, do not make the rows already logged invalid.
    logged_all := NOT is_new AND argus_private.is_logging(watched)
      AND argus_private.wanted_columns(watched) @> watched.columns;
    -- A table's first stream has its rows numbered, which changes nothing for the profiles on it.
    only_numbers := watched.numbered AND argus_private.wanted_columns(watched) = watched.columns AND NOT EXISTS (
      SELECT FROM pg_attribute
      WHERE attrelid = to_regclass(format('argus_private.log_%s', watched.id)) AND attname = 'n');
    watched.retired := argus_private.retire_columns(watched, argus_private.wanted_columns(watched));
    watched.columns := argus_private.wanted_columns(watched);
    PERFORM argus_private.refit_log(watched);
    PERFORM argus_private.refit_triggers(watched);
    UPDATE argus_private.sources
    SET columns = watched.columns, omitted = watched.omitted, complete = argus_private.is_complete(target),
        retired = watched.retired,
        attnums = (SELECT jsonb_object_agg(attname, attnum) FROM pg_attribute
                   WHERE attrelid = target AND attnum > 0 AND NOT attisdropped),
        slots = greatest(slots, (SELECT max((c ->> 'slot')::integer) FROM jsonb_array_elements(watched.columns) c))
    WHERE id = watched.id;
    INSERT INTO argus_private.crash_witnesses
    SELECT watched.id FROM argus_private.members(target) WHERE relpersistence = 'u' ON CONFLICT DO NOTHING;
    IF logged_all AND NOT only_numbers THEN
      PERFORM argus_private.note_drift(watched.id);
    ELSIF NOT logged_all AND NOT is_new THEN
      PERFORM argus_private.log_gap(watched.id);
    END IF;
  END LOOP;
END
$$;
