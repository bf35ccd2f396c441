-- Wakes delivery after a change to silences or noise rules, which may release messages that were held back.
CREATE OR REPLACE FUNCTION argus_private.wake_couriers() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_notify('argus_delivery', '');
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER wake_couriers AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON argus.silences
EXECUTE FUNCTION argus_private.wake_couriers();
CREATE OR REPLACE TRIGGER wake_couriers AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON argus.noise_rules
EXECUTE FUNCTION argus_private.wake_couriers();
