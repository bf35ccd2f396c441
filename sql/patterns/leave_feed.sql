-- Takes some profiles out of their feed.
CREATE OR REPLACE FUNCTION argus_private.leave_feed(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  DELETE FROM argus_private.feed_members WHERE profile = ANY (ids);
  DELETE FROM argus_private.feed_outputs WHERE profile = ANY (ids);
END
$$;
