-- Makes due the message that is now first in line for each of some alerts.
CREATE OR REPLACE FUNCTION argus_private.free_next(destination_name text, alerts bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE argus.deliveries SET due_at = created_at
  WHERE id = ANY (ARRAY(SELECT argus_private.first_pending(destination_name, alert) FROM unnest(alerts) AS alert))
    AND due_at IS NULL;
END
$$;
