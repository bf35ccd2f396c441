-- What sources.columns should be for the table as it is now. A column keeps its slot in the log
-- while its name and type stay the same. Typmod -1 prints bpchar and "bit", which do not truncate values.
-- Triggers cannot read virtual generated columns.
CREATE OR REPLACE FUNCTION argus_private.wanted_columns(source argus_private.sources) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    WITH present AS (
      SELECT attnum, jsonb_build_object(
               'name', attname,
               'type', format_type(atttypid, -1),
               'stored', format_type(argus_private.stored_type(atttypid), -1),
               'collation', CASE WHEN attcollation NOT IN (0, 'pg_catalog.default'::regcollation)
                                 THEN attcollation::regcollation::text END) AS facts
      FROM pg_attribute
      WHERE attrelid = source.relation AND attnum > 0 AND NOT attisdropped AND attgenerated <> 'v'
        AND attname <> ALL (source.omitted)),
    numbered AS (
      SELECT attnum, facts, coalesce(
        (kept ->> 'slot')::integer, source.slots + count(*) FILTER (WHERE kept IS NULL) OVER (ORDER BY attnum)) AS slot
      FROM present LEFT JOIN jsonb_array_elements(source.columns) AS kept ON kept - 'slot' = facts)
    SELECT coalesce(jsonb_agg(facts || jsonb_build_object('slot', slot) ORDER BY attnum), '[]') FROM numbered);
END
$$;
