-- Records that some profiles could not be computed. When one recovers, it starts from the present.
-- But one that has yet to learn which rows are old keeps its start, and the net changes since then are kept for it.
CREATE OR REPLACE FUNCTION argus_private.fail(ids bigint[], message text) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  DELETE FROM argus_private.deferred WHERE profile = ANY (ids);
  UPDATE argus_private.runs SET from_step = NULL
  WHERE id = ANY (ids) AND from_step IS NOT NULL AND (from_step <= silent_until) IS NOT TRUE;
  UPDATE argus_private.runs SET state = argus_private.next_state(state, 'not computable'), error = message,
    start_tried = from_step IS NOT NULL
  WHERE id = ANY (ids) AND (state, error) IS DISTINCT FROM ('failed', message);
END
$$;
