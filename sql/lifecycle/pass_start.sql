-- Records that some profiles' old rows have been made silent, as far as they could be. The rest is for the present.
CREATE OR REPLACE FUNCTION argus_private.pass_start(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  UPDATE argus_private.runs SET from_step = NULL, fresh = false, start_tried = false WHERE id = ANY (ids);
END
$$;
