-- Keeps what an opaque profile returns now, which the engine could not work out later from the logs.
-- If the query fails, or returns more than a profile may, the engine meets the same problem and reports it.
CREATE OR REPLACE FUNCTION argus_private.store_baseline(profile bigint, definition text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO argus_private.baselines (profile_id, data)
  SELECT profile, data FROM argus_private.run_as_owner(profile, format(
    'SELECT pg_catalog.to_jsonb(q.*) FROM (%s) q LIMIT %s', definition,
    (SELECT max_matches FROM argus.settings))) AS data;
EXCEPTION
  WHEN transaction_rollback OR lock_not_available OR insufficient_resources THEN
    RAISE;
  WHEN OTHERS THEN
    NULL;
END
$$;
