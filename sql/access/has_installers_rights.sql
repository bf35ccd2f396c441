-- The installer is whoever owns the private schema.
CREATE OR REPLACE FUNCTION argus_private.has_installers_rights(who oid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT pg_has_role(who, nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'argus_private');
END
$$;
