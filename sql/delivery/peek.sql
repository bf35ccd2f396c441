-- Returns a consumer's next events without moving it; argus.advance does that. The consumer is locked meanwhile, so two
-- transactions take turns.
CREATE OR REPLACE FUNCTION argus.peek(consumer text, max_events integer DEFAULT 1000) RETURNS SETOF argus.alert_events
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  c argus.consumers;
  newest bigint;
BEGIN
  IF (max_events > 0) IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = 'max_events must be 1 or more';
  END IF;
  SELECT * INTO c FROM argus.consumers WHERE name = consumer FOR UPDATE;
  IF NOT FOUND THEN
    RAISE no_data_found USING
      MESSAGE = format('you have no consumer named "%s"', consumer), HINT = 'Create it with argus.subscribe.';
  END IF;
  newest := argus.last_seq();
  RETURN QUERY SELECT * FROM argus.events_between(c.position, newest, c.profiles, c.severities, max_events);
  -- The consumer moves past events that its filter rejects, so that they are not searched again or retained for it.
  IF NOT FOUND AND newest > c.position THEN
    PERFORM argus.advance(consumer, newest);
  END IF;
END
$$;
