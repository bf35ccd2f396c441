-- Makes a role an analyst, a reader, both or neither; NULL leaves that side as it is.
-- The two share most of their grants, so revoking one must not undo the other.
CREATE OR REPLACE FUNCTION argus_private.set_access(who regrole, analyst boolean, reader boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  given argus_private.rights;
BEGIN
  IF who = (SELECT nspowner FROM pg_namespace WHERE nspname = 'argus_private') THEN
    RETURN;
  END IF;
  analyst := coalesce(analyst, EXISTS (
    SELECT FROM pg_class, aclexplode(relacl)
    WHERE oid = 'argus.profiles'::regclass AND grantee = who AND privilege_type = 'INSERT'));
  reader := coalesce(reader, EXISTS (
    SELECT FROM pg_proc, aclexplode(proacl)
    WHERE oid = 'argus_private.mark_of_a_reader()'::regprocedure AND grantee = who));

  FOR given IN TABLE argus_private.rights LOOP
    EXECUTE format('REVOKE %s ON %s FROM %s', given.privileges, given.object, who);
    IF (analyst AND given.analyst) OR (reader AND given.reader) THEN
      EXECUTE format('GRANT %s ON %s TO %s', given.privileges, given.object, who);
    END IF;
  END LOOP;
  PERFORM argus_private.share_output(r.output, s.owner) FROM argus_private.stream_runs r JOIN argus.streams s USING (id)
  WHERE r.output IS NOT NULL;
  IF NOT analyst AND NOT EXISTS (
    SELECT FROM argus.profiles WHERE owner = who UNION ALL SELECT FROM argus.streams WHERE owner = who) THEN
    -- The role owns its gateway, which would stand in the way of DROP ROLE.
    PERFORM argus_private.drop_gateway(who);
  END IF;
END
$$;
