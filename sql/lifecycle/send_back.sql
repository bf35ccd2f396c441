-- Has some running profiles rebuilt: as of a step and a time, or with no step as of the present.
-- Their worker has `reached` some step. A profile that starts after that goes back to its start instead,
-- since from anywhere else its old rows would alert. The others have their silent matches already.
CREATE OR REPLACE FUNCTION argus_private.send_back(
  ids bigint[], cause text, reached bigint, step bigint, clock timestamptz) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  PERFORM argus_private.count_repairs(ids, cause);
  UPDATE argus_private.runs
  SET state = argus_private.next_state(state, 'sent back'),
      apart = apart OR cause = 'slow',
      silent_until = CASE WHEN silent_until > reached THEN silent_until END,
      from_step = CASE WHEN silent_until > reached THEN silent_until ELSE step END,
      from_clock = CASE WHEN silent_until > reached THEN from_clock ELSE clock END
  WHERE id = ANY (ids) AND state = 'active';
END
$$;
