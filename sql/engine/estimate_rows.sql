-- About how many rows each of some sources has, by its id. A table that was just loaded has no statistics yet.
CREATE OR REPLACE FUNCTION argus_private.estimate_rows(ids integer[]) RETURNS json
LANGUAGE plpgsql STABLE AS $$
DECLARE
  usual_rows_per_block constant integer := 100;
BEGIN
  RETURN (
    SELECT coalesce(json_object_agg(s.id, (
      SELECT coalesce(sum(pg_relation_size(m.oid) / current_setting('block_size')::float8
        * CASE WHEN m.reltuples > 0 AND m.relpages > 0 THEN m.reltuples / m.relpages ELSE usual_rows_per_block END), 0)
      FROM argus_private.members(s.relation) m)), '{}')
    FROM argus_private.sources s WHERE s.id = ANY (ids));
END
$$;
