-- The installer owns the gateway's schema, and so may drop what is in it.
CREATE OR REPLACE FUNCTION argus_private.drop_gateway(who regrole) RETURNS void
LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
  gateway integer;
BEGIN
  DELETE FROM argus_private.gateways WHERE owner = who RETURNING id INTO gateway;
  IF FOUND THEN
    EXECUTE format('DROP SCHEMA IF EXISTS argus_owner_%s CASCADE', gateway);
  END IF;
END
$$;
