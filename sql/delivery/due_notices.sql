-- A destination's notices that are due by some moment, soonest first. That order keeps the planner from walking the
-- primary key.
CREATE OR REPLACE FUNCTION argus_private.due_notices(destination_name text, moment timestamptz, most integer)
RETURNS TABLE (alert bigint, due timestamptz)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_sort = off AS $$
BEGIN
  RETURN QUERY SELECT n.alert, n.due FROM argus_private.notices n
    WHERE n.destination = destination_name AND n.due <= moment ORDER BY n.due LIMIT most;
END
$$;
