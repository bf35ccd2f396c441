-- Recompute and compare: makes `result` the profiles' whole result. Every kind of repair ends here.
CREATE OR REPLACE FUNCTION argus_private.replace_matches(ids bigint[], result argus_private.match[], moment bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  most constant bigint := (SELECT max_matches FROM argus.settings);
BEGIN
  IF cardinality(result) > most THEN
    RAISE SQLSTATE 'AR001' USING MESSAGE = format('it matches more than %s rows; narrow the query, or raise max_matches in argus.settings', most);
  END IF;
  DELETE FROM argus_private.deferred WHERE profile = ANY (ids);
  PERFORM argus_private.settle(
    result || ARRAY(SELECT ROW(profile, key, data, -1)::argus_private.match FROM argus_private.matches WHERE profile = ANY (ids)), moment, true);
END
$$;
