-- Starts capture on a table ahead of its first profile, and keeps it after the last. The columns in
-- `without` are never copied to the log; a profile that reads one is run again instead.
-- That affects everyone's profiles, so only the installer may call this until it grants the right.
CREATE OR REPLACE FUNCTION argus.watch(relation regclass, "without" text[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  omit constant text[] := ARRAY(SELECT DISTINCT name FROM unnest("without") AS name ORDER BY name);
  omitted text;
BEGIN
  IF relation IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'argus.watch needs a table';
  END IF;
  FOREACH omitted IN ARRAY omit LOOP
    IF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = relation AND attname = omitted AND attnum > 0) THEN
      RAISE undefined_column USING
        MESSAGE = format('Argus cannot leave out %L: %s has no such column', omitted, relation);
    END IF;
  END LOOP;
  PERFORM argus_private.hold_sources(ARRAY[relation], omit);
  UPDATE argus_private.sources s SET pinned = true WHERE s.relation = watch.relation AND NOT pinned;
END
$$;
