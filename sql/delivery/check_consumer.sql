-- A consumer starts at the present by default. One that was put past it would miss the events in between.
CREATE OR REPLACE FUNCTION argus_private.check_consumer() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  NEW.position := coalesce(NEW.position, argus.last_seq());
  IF NEW.position > coalesce(pg_sequence_last_value('argus.alert_events_seq_seq'), 0) THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('there is no event %s yet', NEW.position),
      HINT = 'A position is the seq of an event in argus.alert_events, or 0.';
  ELSIF NEW.profiles = '{}' OR NEW.severities = '{}' THEN
    RAISE invalid_parameter_value USING
      MESSAGE = 'an empty list of profiles or severities would give the consumer nothing',
      HINT = 'NULL stands for all.';
  END IF;
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER check_consumer BEFORE INSERT OR UPDATE ON argus.consumers
FOR EACH ROW EXECUTE FUNCTION argus_private.check_consumer();
