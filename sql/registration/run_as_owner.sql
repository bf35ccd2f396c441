-- Calls as_owner with a profile's owner and settings.
CREATE OR REPLACE FUNCTION argus_private.run_as_owner(profile_id bigint, query text) RETURNS SETOF jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  who regrole;
  context jsonb;
BEGIN
  SELECT owner, analysis -> 'context' INTO who, context FROM argus.profiles WHERE id = profile_id;
  IF NOT FOUND THEN
    RAISE no_data_found USING MESSAGE = format('there is no profile with id %s', profile_id);
  END IF;
  RETURN QUERY SELECT * FROM argus_private.as_owner(who, context, query);
END
$$;
