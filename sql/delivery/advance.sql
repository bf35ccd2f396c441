-- Records that a consumer has dealt with every event up to `seq`. It never moves back.
CREATE OR REPLACE FUNCTION argus.advance(consumer text, seq bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE argus.consumers SET position = greatest(position, seq), advanced_at = clock_timestamp() WHERE name = consumer;
  IF NOT FOUND THEN
    RAISE no_data_found USING
      MESSAGE = format('you have no consumer named "%s"', consumer), HINT = 'Create it with argus.subscribe.';
  END IF;
END
$$;
