-- Records that some profiles have been computed, and returns those that are paused and so go no further.
-- `reason` is given for a profile that is rerun.
CREATE OR REPLACE FUNCTION argus_private.activate(ids bigint[], key text[], reason text) RETURNS bigint[]
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
  paused constant bigint[] := ARRAY(SELECT id FROM argus.profiles WHERE id = ANY (ids) AND NOT enabled);
BEGIN
  DELETE FROM argus_private.unseen WHERE profile = ANY (ids);
  DELETE FROM argus_private.superseded s USING argus_private.runs r
  WHERE r.id = ANY (ids) AND (s.profile_id, s.version) = (r.id, r.lagging);
  UPDATE argus_private.runs
  SET state = argus_private.next_state(state, CASE WHEN id = ANY (paused) THEN 'switched off' ELSE 'computed' END),
      strategy = CASE WHEN reason IS NULL THEN 'incremental' ELSE 'rerun' END,
      reason = reason, key = key, error = NULL, fresh = false, stale = false, from_step = NULL, lagging = NULL,
      start_tried = false
  WHERE id = ANY (ids);
  RETURN paused;
END
$$;
