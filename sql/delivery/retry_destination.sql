-- Ends a destination's backoff, so that its failed messages are tried again now.
CREATE OR REPLACE FUNCTION argus.retry_destination(name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE argus_private.routes SET failures = 0, paused_until = NULL WHERE destination = name;
  IF NOT FOUND THEN
    RAISE no_data_found USING
      MESSAGE = format('there is no destination named "%s"', name),
      HINT = 'See "argus destination list", or argus.destination_status.';
  END IF;
  UPDATE argus.deliveries SET due_at = now() WHERE destination = name AND due_at > now() AND attempts > 0;
  PERFORM pg_notify('argus_delivery', '');
END
$$;
