-- Takes one statement that is not a query. It runs with the caller's rights, as the INSERT or DELETE that the statement
-- comes to. The caller may not look up names in argus_private, but a body in this form is resolved when it is created.
CREATE OR REPLACE PROCEDURE argus.execute(statement text)
LANGUAGE sql
BEGIN ATOMIC
  SELECT argus_private.carry_out(statement, array_agg(t.token), array_agg(t.first), array_agg(t.last))
  FROM argus_private.scan_sql(statement) AS t;
END;

GRANT EXECUTE ON PROCEDURE argus.execute(text) TO PUBLIC;
