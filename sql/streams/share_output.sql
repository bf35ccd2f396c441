-- Lets a stream's owner and the readers see its output, and takes back whatever else was given by default or to a
-- former reader.
CREATE OR REPLACE FUNCTION argus_private.share_output(output regclass, owner regrole) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  entitled constant oid[] := owner::oid || ARRAY(
    SELECT grantee FROM pg_proc, aclexplode(proacl) WHERE oid = 'argus_private.mark_of_a_reader()'::regprocedure);
  statement text;
BEGIN
  FOR statement IN
    SELECT format('REVOKE %s ON %s FROM %s', privilege_type, output,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM pg_class, aclexplode(relacl)
    WHERE oid = output AND grantee <> relowner AND (privilege_type <> 'SELECT' OR grantee <> ALL (entitled))
    UNION ALL
    SELECT format('GRANT SELECT ON %s TO %s', output, r.oid::regrole) FROM pg_class c, pg_roles r
    WHERE c.oid = output AND r.oid = ANY (entitled) AND r.oid <> c.relowner
      AND NOT EXISTS (SELECT FROM aclexplode(c.relacl) WHERE grantee = r.oid AND privilege_type = 'SELECT')
  LOOP
    EXECUTE statement;
  END LOOP;
END
$$;
