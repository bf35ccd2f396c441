-- Deletes a source's changes up to a step that every reader has passed, and returns how many rows that was.
CREATE OR REPLACE FUNCTION argus_private.trim_log(source_id integer, upto bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  span argus_private.span;
BEGIN
  BEGIN
    span := argus_private.span_of(source_id, -1, upto);
    EXECUTE format('DELETE FROM argus_private.log_%s WHERE ctid >= $1 AND ctid <= $2 AND change = ANY ($3)', source_id)
    USING span.first_tid, span.last_tid, span.changes;
  EXCEPTION WHEN undefined_table THEN
    -- The source has been released, perhaps while this waited for its log.
    span := NULL;
  END;
  DELETE FROM argus_private.batches WHERE source = source_id AND step <= upto;
  RETURN coalesce(span.rows, 0);
END
$$;
