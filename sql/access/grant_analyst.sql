-- Lets a role register profiles, and see its own with their alerts.
CREATE OR REPLACE FUNCTION argus.grant_analyst(who regrole) RETURNS void
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM argus_private.set_access(who, analyst => true, reader => NULL);
END
$$;
