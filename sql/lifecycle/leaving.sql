-- Those of some profiles that are no longer active, and so must leave their lane or feed, which is at a step.
-- One that it has yet to bring to its own start goes back there: from anywhere else, its old rows would alert.
CREATE OR REPLACE FUNCTION argus_private.leaving(ids bigint[], step bigint) RETURNS bigint[]
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  UPDATE argus_private.runs SET from_step = silent_until
  WHERE id = ANY (ids) AND state = 'pending' AND from_step IS NULL AND silent_until > step;
  RETURN ARRAY(
    SELECT DISTINCT id FROM unnest(ids) AS id
    WHERE NOT EXISTS (SELECT FROM argus_private.runs r WHERE r.id = id.id AND r.state = 'active'));
END
$$;
