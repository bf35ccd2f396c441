CREATE OR REPLACE FUNCTION argus_private.refuse_matches(profile_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  RAISE SQLSTATE 'AR001' USING DETAIL = coalesce(profile_id::text, ''),
    MESSAGE = format('it matches more than %s rows; narrow the query, or raise max_matches in argus.settings', (
      SELECT max_matches FROM argus.settings));
END
$$;
