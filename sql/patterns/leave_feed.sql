-- Takes those of some profiles that are no longer active out of their feed, which is at a step, and returns them.
CREATE OR REPLACE FUNCTION argus_private.leave_feed(ids bigint[], step bigint) RETURNS bigint[]
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  leaving constant bigint[] := argus_private.leaving(ids, step);
BEGIN
  DELETE FROM argus_private.feed_members WHERE profile = ANY (leaving);
  DELETE FROM argus_private.feed_outputs WHERE profile = ANY (leaving);
  RETURN leaving;
END
$$;
