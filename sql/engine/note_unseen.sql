-- Notes the keys that a profile's former query returns and that its result does not hold yet.
-- `query` gives [key, data] rows.
CREATE OR REPLACE FUNCTION argus_private.note_unseen(profile_id bigint, query text) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
BEGIN
  INSERT INTO argus_private.unseen (profile, key)
  SELECT profile_id, r -> 0
  FROM argus_private.run_as_owner(profile_id, format('SELECT * FROM (%s) AS _q LIMIT %s', query, (
    SELECT max_matches FROM argus.settings))) AS r
  EXCEPT SELECT profile, key FROM argus_private.matches WHERE profile = profile_id
  EXCEPT SELECT profile, key FROM argus_private.unseen WHERE profile = profile_id;
END
$$;
