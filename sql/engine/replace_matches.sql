-- Recompute and compare: makes `result` the profiles' whole result. Every kind of repair ends here.
-- Much work has gone into that result, so it waits longer for a lock than its callers do.
CREATE OR REPLACE FUNCTION argus_private.replace_matches(ids bigint[], result argus_private.match[], moment bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET lock_timeout = '5s' AS $$
DECLARE
  owed argus_private.match[];
BEGIN
  IF cardinality(result) > (SELECT max_matches FROM argus.settings) THEN
    PERFORM argus_private.refuse_matches(NULL);
  END IF;
  DELETE FROM argus_private.deferred WHERE profile = ANY (ids);

  -- Rows that an edit found unreported are not old. They alert now, or for a paused profile when it is resumed.
  IF moment IS NOT NULL AND EXISTS (SELECT FROM argus_private.unseen WHERE profile = ANY (ids)) THEN
    WITH taken AS (DELETE FROM argus_private.unseen WHERE profile = ANY (ids) RETURNING *)
    SELECT array_agg(r) FILTER (WHERE u.profile IS NULL OR p.enabled), array_agg(r) FILTER (WHERE u.profile IS NOT NULL AND p.enabled) INTO result, owed
    FROM unnest(result) AS r LEFT JOIN taken u USING (profile, key) LEFT JOIN argus.profiles p ON p.id = r.profile;
    PERFORM argus_private.settle(owed, NULL, true);
  END IF;

  PERFORM argus_private.settle(
    result || ARRAY(SELECT ROW(profile, key, data, -1)::argus_private.match FROM argus_private.matches WHERE profile = ANY (ids)), moment, true);
END
$$;
