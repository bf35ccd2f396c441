-- Notes that those of some profiles that are running are about to be rebuilt.
-- It keeps no error's text, since that of a shared node may quote another owner's row.
CREATE OR REPLACE FUNCTION argus_private.count_repairs(ids bigint[], why text) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  WITH counted AS (
    UPDATE argus_private.runs SET repairs = repairs + 1, repair_cause = why, repaired_at = now()
    WHERE id = ANY (ids) AND state = 'active'
    RETURNING id)
  INSERT INTO argus_private.repairs SELECT why, count(*) FROM counted HAVING count(*) > 0;
END
$$;
