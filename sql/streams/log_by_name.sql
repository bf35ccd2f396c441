-- The SQL that logs inserted rows which no longer fit a log's slots, under change $1.
-- A profile is recomputed after such a gap, but a stream could not tell which rows it had missed.
-- The names come from the parser, for the reason that columns_fit gives.
CREATE OR REPLACE FUNCTION argus_private.log_by_name(source_id integer, member regclass, new_rows text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  names text[];
BEGIN
  EXECUTE format('SELECT ARRAY(SELECT json_object_keys(to_json(_blank.*))) FROM (SELECT (NULL::%s).*) AS _blank',
                 member) INTO names;
  names := ARRAY(
    SELECT unnest(names)
    EXCEPT SELECT unnest(omitted) FROM argus_private.sources WHERE id = source_id
    EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = member AND attgenerated = 'v');
  RETURN argus_private.log_statement(source_id, '[{"name": "cells", "slot": 0}]', '$1', NULL,
    format('(SELECT %s AS cells FROM %s _l)', argus_private.cells_of(names, NULL), new_rows), true);
END
$$;
