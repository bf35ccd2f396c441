-- Runs a SELECT of one jsonb column as a profile's owner, under the profile's settings.
-- The block is read-only and always rolled back; rows that it has already returned survive that.
-- The owner's code can still drop the session's prepared statements and advisory locks.
CREATE OR REPLACE FUNCTION argus_private.run_as_owner(profile_id bigint, query text) RETURNS SETOF jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  who regrole;
  context jsonb;
  gateway text;
  path text;
  finished boolean := false;
BEGIN
  SELECT owner, analysis -> 'context' INTO who, context FROM argus.profiles WHERE id = profile_id;
  IF NOT FOUND THEN
    RAISE no_data_found USING MESSAGE = format('there is no profile with id %s', profile_id);
  END IF;
  gateway := argus_private.require_gateway(who);
  BEGIN
    path := argus_private.enter_context(context);
    SET LOCAL transaction_read_only = on;
    RETURN QUERY SELECT * FROM argus_private.call_gateway(gateway, who, path, 'select', query);
    finished := true;
    RAISE SQLSTATE 'AR000';
  EXCEPTION WHEN SQLSTATE 'AR000' THEN
    IF NOT finished THEN
      RAISE;
    END IF;
  END;
END
$$;
