-- Runs a statement as an owner. `action` is 'select', 'execute', or 'check', which plans a query and
-- checks the rights that it needs, refuses several statements, and runs none.
-- The owner's code may leave settings and objects behind: call this only in a block that is rolled back.
CREATE OR REPLACE FUNCTION argus_private.call_gateway(gateway text, who regrole, path text, action text, statement text)
RETURNS SETOF jsonb
LANGUAGE plpgsql AS $$
DECLARE
  owner constant name := pg_get_userbyid(who);
  prepared text[];
BEGIN
  IF owner <> session_user THEN
    prepared := ARRAY(SELECT p.name || ' ' || p.statement FROM pg_prepared_statements p WHERE p.from_sql);
  END IF;
  BEGIN
    RETURN QUERY EXECUTE format('SELECT * FROM %s($1, $2, $3, $4)', gateway) USING owner, path, action, statement;
    -- A plain SET by the owner's code outlives the gateway's own SET clause.
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    PERFORM argus_private.deallocate_new(prepared);
  EXCEPTION WHEN OTHERS OR query_canceled OR assert_failure THEN
    PERFORM argus_private.deallocate_new(prepared);
    RAISE;
  END;
END
$$;
