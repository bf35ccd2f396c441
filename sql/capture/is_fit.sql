-- Whether a table's capture is just what refit would make it. Locks no table of the user's.
CREATE OR REPLACE FUNCTION argus_private.is_fit(relation regclass) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
  source argus_private.sources;
BEGIN
  SELECT * INTO source FROM argus_private.sources s WHERE s.relation = is_fit.relation;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  RETURN source.columns = argus_private.wanted_columns(source)
    AND source.complete = argus_private.is_complete(relation)
    AND argus_private.is_logging(source)
    AND NOT EXISTS (
      SELECT FROM (SELECT DISTINCT member, calls FROM argus_private.capture_triggers(source.id)) t
      JOIN pg_proc p ON p.oid = t.calls
      WHERE p.prosrc <> argus_private.trigger_body(source, t.member));
END
$$;
