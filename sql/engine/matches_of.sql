-- The copies of one key in a profile's result. It is inlined, and its index gives them in order of `alert`.
CREATE OR REPLACE FUNCTION argus_private.matches_of(profile bigint, hash bigint, key jsonb)
RETURNS TABLE (tid tid, alert bigint, data jsonb)
LANGUAGE sql STABLE AS $$
  SELECT m.ctid, m.alert, m.data FROM argus_private.matches m WHERE m.profile = $1 AND m.hash = $2 AND m.key = $3
$$;
