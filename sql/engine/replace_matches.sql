-- Recompute and compare: makes `result` the profiles' whole result. Every kind of repair ends here.
-- Much work has gone into that result, so it waits longer for a lock than its callers do.
CREATE OR REPLACE FUNCTION argus_private.replace_matches(
  ids bigint[], result argus_private.match[], moment bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET lock_timeout = '5s' AS $$
DECLARE
  piece constant integer := (argus_private.piece_size()).for_one;
  owed argus_private.match[];
  is_behind boolean;
BEGIN
  IF cardinality(result) > (SELECT max_matches FROM argus.settings) THEN
    PERFORM argus_private.refuse_matches(NULL);
  END IF;
  DELETE FROM argus_private.deferred WHERE profile = ANY (ids);

  -- Rows that an edit found unreported are not old. They alert now, or for a paused profile when it is resumed.
  IF moment IS NOT NULL AND EXISTS (SELECT FROM argus_private.unseen WHERE profile = ANY (ids)) THEN
    -- A full join is never a nested loop, however few rows the statistics promise.
    WITH taken AS (
      DELETE FROM argus_private.unseen u WHERE profile = ANY (ids)
      RETURNING *, (SELECT enabled FROM argus.profiles p WHERE p.id = u.profile) AS enabled)
    SELECT array_agg(r) FILTER (WHERE r.profile IS NOT NULL AND (u.profile IS NULL OR u.enabled)),
           array_agg(r) FILTER (WHERE r.profile IS NOT NULL AND u.enabled)
    INTO result, owed
    FROM unnest(result) AS r FULL JOIN taken u USING (profile, key);
    -- They are restated, since the queue may hold them already.
    PERFORM argus_private.settle(ARRAY(
      SELECT ROW(profile, key, data, 0)::argus_private.match
      FROM (SELECT profile, key, data, sum(w) AS copies FROM unnest(owed) GROUP BY 1, 2, 3) AS netted,
        generate_series(1, copies)), NULL, true);
  END IF;

  is_behind := EXISTS (SELECT FROM argus_private.queued WHERE profile = ANY (ids));
  -- A result that may be queued must be refused now or never.
  IF is_behind OR cardinality(result) > piece / 2 THEN
    PERFORM argus_private.refuse_key(profile, key) FROM unnest(result)
    WHERE (profile IN (SELECT id FROM argus_private.runs WHERE id = ANY (ids) AND unique_key)) IS TRUE
    GROUP BY profile, key HAVING sum(w) > 1;
  END IF;

  -- A large result is compared first, so that only what has changed is queued.
  IF is_behind OR EXISTS (SELECT FROM argus_private.matches WHERE profile = ANY (ids)
                          OFFSET greatest(0, piece - coalesce(cardinality(result), 0))) THEN
    PERFORM argus_private.settle(argus_private.restate(ids, result), moment, true);
  ELSE
    PERFORM argus_private.settle(result || ARRAY(
      SELECT ROW(profile, key, data, -1)::argus_private.match FROM argus_private.matches WHERE profile = ANY (ids)),
      moment, true);
  END IF;
END
$$;
