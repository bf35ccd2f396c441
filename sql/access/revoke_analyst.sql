-- Undoes grant_analyst. The role's profiles keep running until they are deleted.
CREATE OR REPLACE FUNCTION argus.revoke_analyst(who regrole) RETURNS void
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM argus_private.set_access(who, analyst => false, reader => NULL);
END
$$;
