-- Lets a role see every profile and alert, and change none.
CREATE OR REPLACE FUNCTION argus.grant_reader(who regrole) RETURNS void
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM argus_private.set_access(who, analyst => NULL, reader => true);
END
$$;
