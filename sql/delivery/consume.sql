-- Returns a consumer's next events and moves it past them. If the caller's transaction rolls back, it gets them again.
CREATE OR REPLACE FUNCTION argus.consume(consumer text, max_events integer DEFAULT 1000)
RETURNS SETOF argus.alert_events
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  event argus.alert_events;
  last_taken bigint;
BEGIN
  FOR event IN SELECT * FROM argus.peek(consumer, max_events) LOOP
    RETURN NEXT event;
    last_taken := event.seq;
  END LOOP;
  IF last_taken IS NOT NULL THEN
    PERFORM argus.advance(consumer, last_taken);
  END IF;
END
$$;
