-- Undoes grant_reader.
CREATE OR REPLACE FUNCTION argus.revoke_reader(who regrole) RETURNS void
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM argus_private.set_access(who, analyst => NULL, reader => false);
END
$$;
