-- Runs a query that gives [key, data] rows, and makes that a profile's result.
-- Unless `as_engine`, it runs as the profile's owner.
-- It does not queue for a locked table, since other profiles would be waiting for its connection.
CREATE OR REPLACE FUNCTION argus_private.rerun(profile_id bigint, query text, moment bigint, as_engine boolean)
RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
DECLARE
  limited constant text := format('SELECT * FROM (%s) AS _q LIMIT %s', query, (
    SELECT max_matches + 1 FROM argus.settings));
  result jsonb[];
BEGIN
  IF as_engine THEN
    EXECUTE format('SELECT ARRAY(%s)', limited) INTO result;
  ELSE
    result := ARRAY(SELECT argus_private.run_as_owner(profile_id, limited));
  END IF;
  -- A new text starts from the step of its edit.
  -- Alerts for rows written since then would be resolved there, and raised again.
  IF moment IS NULL AND NOT EXISTS (
    SELECT FROM argus.profiles JOIN argus_private.runs USING (id, version) WHERE id = profile_id) THEN
    RETURN;
  END IF;
  PERFORM argus_private.replace_matches(ARRAY[profile_id], ARRAY(
    SELECT ROW(profile_id, r -> 0, r -> 1, 1)::argus_private.match FROM unnest(result) AS r), moment);
END
$$;
