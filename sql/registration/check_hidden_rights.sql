-- Checks the owner's rights on every function and column that a query names.
-- PostgreSQL checks only what is left after planning, which drops a subquery or a call that constants make pointless.
-- Argus may still compute that part, as the installer: the marks in a row pattern's surrogate are such constants.
-- `contents` are the query's own, without the views that it reads. Call this only in a block that is rolled back.
CREATE OR REPLACE FUNCTION argus_private.check_hidden_rights(
  gateway text, who regrole, path text, view_id oid, contents jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  closed regprocedure;
  statement text;
BEGIN
  SELECT id INTO closed FROM unnest(argus_private.oids_in(contents -> 'functions')) AS id
  WHERE NOT has_function_privilege(who::oid, id, 'EXECUTE') LIMIT 1;
  IF FOUND THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for function %s', closed);
  ELSIF NOT contents -> 'kinds' ? 'SUBLINK' THEN
    RETURN;
  END IF;

  FOR statement IN
    SELECT DISTINCT format('SELECT %s FROM %s', (
      SELECT string_agg(
        coalesce((SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = s.relation AND attnum = n), '*'), ', ')
      FROM unnest(s.columns) AS n), s.relation::regclass)
    FROM jsonb_to_recordset(contents -> 'selected') AS s (relation oid, columns integer[])
    WHERE s.relation <> view_id
  LOOP
    PERFORM argus_private.call_gateway(gateway, who, path, 'check', statement);
  END LOOP;
END
$$;
