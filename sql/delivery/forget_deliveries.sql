-- Deletes a delivery's attempts along with it. Deleting a pending one is how an administrator gives up on it, so the
-- next of its alert takes its place.
CREATE OR REPLACE FUNCTION argus_private.forget_deliveries() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  DELETE FROM argus.delivery_attempts WHERE delivery_id = ANY (ARRAY(SELECT id FROM forgotten));
  -- Waits for any routing that is putting a message in line behind one of these.
  PERFORM FROM argus_private.routes
  WHERE destination IN (SELECT destination FROM forgotten WHERE state = 'pending') FOR UPDATE;
  PERFORM argus_private.free_next(destination, array_agg(alert_id)), pg_notify('argus_delivery', '') FROM forgotten
  WHERE state = 'pending' GROUP BY destination;
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER forget_deliveries AFTER DELETE ON argus.deliveries REFERENCING OLD TABLE AS forgotten
EXECUTE FUNCTION argus_private.forget_deliveries();
