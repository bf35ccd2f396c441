-- Recompute and compare: makes `result` the profiles' whole result. Every kind of repair ends here.
CREATE OR REPLACE FUNCTION argus_private.replace_matches(ids bigint[], result argus_private.match[], moment bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  IF cardinality(result) > (SELECT max_matches FROM argus.settings) THEN
    PERFORM argus_private.refuse_matches(NULL);
  END IF;
  DELETE FROM argus_private.deferred WHERE profile = ANY (ids);
  PERFORM argus_private.settle(
    result || ARRAY(SELECT ROW(profile, key, data, -1)::argus_private.match FROM argus_private.matches WHERE profile = ANY (ids)), moment, true);
END
$$;
