-- Closes a new gateway's schema to everyone but the installer, and checks what was made in it.
CREATE OR REPLACE FUNCTION argus_private.seal_gateway(who regrole, home text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('REVOKE ALL ON SCHEMA %I FROM %s', home, array_to_string('PUBLIC'::text || ARRAY(
    SELECT grantee::regrole::text FROM pg_namespace, aclexplode(nspacl)
    WHERE nspname = home AND grantee NOT IN (0, nspowner)), ', '));
  PERFORM argus_private.require_gateway(who);
END
$$;
