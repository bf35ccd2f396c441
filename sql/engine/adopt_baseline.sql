-- Makes the rows that a profile returned at its registration its silent matches.
-- Only their data was kept: a key that is not among the output columns is taken from the present row with the same
-- data.
CREATE OR REPLACE FUNCTION argus_private.adopt_baseline(profile_id bigint, query text, shown_key text[], moment bigint)
RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  result argus_private.match[];
BEGIN
  IF shown_key IS NOT NULL THEN
    result := ARRAY(
      SELECT ROW(profile_id, to_jsonb(ARRAY(SELECT b.data -> name FROM unnest(shown_key) AS name)), b.data,
                 1)::argus_private.match
      FROM argus_private.baselines b WHERE b.profile_id = profile_id);
  ELSE
    result := ARRAY(
      SELECT ROW(profile_id, r -> 0, r -> 1, 1)::argus_private.match
      FROM argus_private.run_as_owner(profile_id, query) AS r
      WHERE r -> 1 IN (SELECT b.data FROM argus_private.baselines b WHERE b.profile_id = profile_id));
  END IF;
  PERFORM argus_private.replace_matches(ARRAY[profile_id], result, moment);
END
$$;
