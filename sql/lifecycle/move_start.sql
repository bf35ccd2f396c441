-- Gives some profiles that wait to be computed another start. With `is_silent`, what they match there counts as old.
CREATE OR REPLACE FUNCTION argus_private.move_start(ids bigint[], step bigint, clock timestamptz, is_silent boolean)
RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  UPDATE argus_private.runs
  SET from_step = step, from_clock = clock, silent_until = CASE WHEN is_silent THEN step END,
      fresh = fresh AND is_silent
  WHERE id = ANY (ids) AND state <> 'active';
END
$$;
