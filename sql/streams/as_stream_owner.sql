-- As as_owner, for a stream.
-- The engine's SQL around the owner's does not qualify built-in names, so those come first on the path.
CREATE OR REPLACE FUNCTION argus_private.as_stream_owner(stream_id bigint, query text, setup text DEFAULT NULL)
RETURNS SETOF jsonb
LANGUAGE plpgsql AS $$
DECLARE
  who regrole;
  context jsonb;
BEGIN
  SELECT owner, analysis -> 'context' INTO who, context FROM argus.streams WHERE id = stream_id;
  IF NOT FOUND THEN
    RAISE serialization_failure USING MESSAGE = 'the stream has been deleted';
  END IF;
  PERFORM argus_private.prepare_temp_schema();
  context := context
    || jsonb_build_object('search_path', concat_ws(', ', 'pg_catalog', nullif(context ->> 'search_path', '')));
  RETURN QUERY SELECT * FROM argus_private.as_owner(who, context, query, setup);
END
$$;
