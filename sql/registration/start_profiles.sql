-- Hands touched profiles to the engine, with the point in time at which they start.
-- Baselines come first, since they may be slow, and starting capture locks writers out until we commit.
CREATE OR REPLACE FUNCTION argus_private.start_profiles(touched bigint[], redefined bigint[]) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan SET jit = off AS $$
BEGIN
  DELETE FROM argus_private.baselines WHERE profile_id IN (SELECT unnest(redefined));
  PERFORM argus_private.store_baseline(p.id, p.analysis ->> 'definition')
  FROM argus.profiles p WHERE p.id IN (SELECT unnest(redefined)) AND NOT p.backfill
    AND p.analysis ->> 'opaque' IS NOT NULL AND NOT p.analysis ? 'pattern';

  -- Pausing or describing a profile must not wait for a repair that the engine can make.
  PERFORM argus_private.hold_sources(argus_private.tables_of((
    SELECT jsonb_agg(DISTINCT listed) FROM argus.profiles p, jsonb_array_elements(p.analysis -> 'tables') AS listed
    WHERE p.id IN (SELECT unnest(redefined)))));

  INSERT INTO argus_private.edits (profile_id, version, xid, snapshot, last_change, at)
  SELECT id, p.version, pg_current_xact_id(), pg_current_snapshot(),
         (SELECT pg_sequence_last_value('argus_private.change_id')), (SELECT clock_timestamp())
  FROM unnest(touched) AS id LEFT JOIN argus.profiles p USING (id) ORDER BY id;
  PERFORM argus_private.wake();
END
$$;
