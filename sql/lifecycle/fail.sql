-- Records that some profiles could not be computed.
-- The log is not kept for a failed profile: when it recovers, it starts from the present.
CREATE OR REPLACE FUNCTION argus_private.fail(ids bigint[], message text) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  DELETE FROM argus_private.deferred WHERE profile = ANY (ids);
  UPDATE argus_private.runs
  SET state = argus_private.next_state(state, 'not computable'), error = message, from_step = NULL
  WHERE id = ANY (ids) AND (state, error) IS DISTINCT FROM ('failed', message);
END
$$;
