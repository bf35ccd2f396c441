-- Gives a source's log the columns that it should have, and empties it if it has overflowed.
-- Retired slots stay, for the rows already logged. The log has no index, so writers pay for none,
-- and vacuum may not shorten it, which would lock them out.
CREATE OR REPLACE FUNCTION argus_private.refit_log(source argus_private.sources) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  log constant text := format('argus_private.log_%s', source.id);
  overflow constant text := format('argus_private.overflow_%s', source.id);
  added text[];
BEGIN
  IF to_regclass(log) IS NULL THEN
    EXECUTE format('CREATE SEQUENCE %s', overflow);
  END IF;

  -- A table can have 1600 columns in its life, so a log that has seen many changes starts afresh.
  IF pg_sequence_last_value(overflow) IS NOT NULL OR 1600 < (
    SELECT relnatts + (SELECT count(*) FROM jsonb_array_elements(source.columns) c
                       WHERE (c ->> 'slot')::integer > source.slots)
    FROM pg_class WHERE oid = to_regclass(log))
  THEN
    EXECUTE format('DROP TABLE %s', log);
    DELETE FROM argus_private.changes c WHERE c.source = source.id;
    -- Unlike setval, this is undone with the transaction.
    EXECUTE format('ALTER SEQUENCE %s RESTART', overflow);
  END IF;

  IF to_regclass(log) IS NULL THEN
    EXECUTE format(
      'CREATE TABLE %s (change bigint NOT NULL, w smallint NOT NULL) '
      'WITH (vacuum_truncate = false, toast.vacuum_truncate = false)', log);
    EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', log);
  END IF;

  added := ARRAY(
    SELECT format('ADD c%s %s', c ->> 'slot', c ->> 'stored') FROM jsonb_array_elements(source.columns) c
    WHERE NOT EXISTS (SELECT FROM pg_attribute
                      WHERE attrelid = log::regclass AND attname = ('c' || (c ->> 'slot'))::name));
  IF source.numbered AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = log::regclass AND attname = 'n') THEN
    added := added || 'ADD n bigint NOT NULL DEFAULT 1, ADD c0 jsonb'::text;
  END IF;
  IF added <> '{}' THEN
    EXECUTE format('ALTER TABLE %s %s', log, array_to_string(added, ', '));
  END IF;
END
$$;
