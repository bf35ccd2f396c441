-- The SQL for a row as the backlog keeps it. Its values are under their own names, or else in a source's log.
-- There, a row from before a column was retyped has it in a retired slot, and one that no longer fitted the slots has
-- it by name in c0.
CREATE OR REPLACE FUNCTION argus_private.cells_of(names text[], source_id integer) RETURNS text
LANGUAGE sql STABLE
RETURN (
  SELECT format('jsonb_object(%L::text[], ARRAY[%s]::text[])', coalesce(array_agg(name), '{}'),
                string_agg(format('coalesce(%s)', concat_ws(', ',
    (SELECT string_agg(format('CASE WHEN num_nulls(_l.%1$I) = 0 THEN concat(_l.%1$I) END', place), ', ')
     FROM (SELECT name WHERE source_id IS NULL
           UNION ALL
           SELECT a.attname FROM argus_private.sources s, jsonb_array_elements(s.columns || s.retired) AS c,
                  pg_attribute a
           WHERE s.id = source_id AND c ->> 'name' = name AND a.attrelid = to_regclass('argus_private.log_' || s.id)
             AND a.attname = ('c' || (c ->> 'slot'))::name) AS places (place)),
    CASE WHEN source_id IS NOT NULL THEN format('_l.c0 ->> %L', name) END)), ', '))
  FROM unnest(names) AS name);
