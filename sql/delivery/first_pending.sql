-- The one message of an alert that may be sent to a destination. The rest wait behind it, so that none overtakes
-- another.
CREATE OR REPLACE FUNCTION argus_private.first_pending(destination_name text, alert bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
  -- Only one index has this order, which keeps the planner from walking the primary key.
  RETURN (
    SELECT id FROM argus.deliveries
    WHERE state = 'pending' AND alert_id = ANY (ARRAY[alert]) AND destination = destination_name
    ORDER BY alert_id, destination, id LIMIT 1);
END
$$;
