-- Where a source's log has the rows that were added after a step and are still in the table.
CREATE OR REPLACE FUNCTION argus_private.added_rows(source integer, after bigint) RETURNS SETOF tid
LANGUAGE plpgsql STABLE AS $$
DECLARE
  span constant argus_private.span := argus_private.span_of(source, after, NULL);
BEGIN
  RETURN QUERY EXECUTE format(
    'WITH _l AS (SELECT ctid AS at, * FROM argus_private.log_%s WHERE ctid >= $1 AND ctid <= $2 AND change = ANY ($3))
     SELECT at FROM (%s) AS netted WHERE copy <= net', source, (argus_private.netted_log(source)).query)
  USING span.first_tid, span.last_tid, span.changes;
END
$$;
