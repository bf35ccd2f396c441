CREATE OR REPLACE FUNCTION argus_private.refuse_key(profile_id bigint, key jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  RAISE SQLSTATE 'AR001' USING DETAIL = profile_id, MESSAGE = format(
    'duplicate key: two rows have the key %s; add a column to the key, or leave it NULL', left(key::text, 200));
END
$$;
