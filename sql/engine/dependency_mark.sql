-- A digest of all that a query's meaning takes from a table, view or function, and of what a role may do with it.
-- It goes by name, as the query does, so a table that is swapped for another changes it.
CREATE OR REPLACE FUNCTION argus_private.dependency_mark(role oid, name text) RETURNS text
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  parts constant text[] := parse_ident(name, false);
  schema_id constant oid := (SELECT oid FROM pg_namespace WHERE nspname = parts[1]::name);
  facts text;
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE oid = role) THEN
    RETURN 'no role';
  ELSIF name LIKE '%)' THEN
    facts := ARRAY(SELECT ROW(p.oid, p.xmin, has_function_privilege(role, p.oid, 'EXECUTE')) FROM pg_proc p
                   WHERE p.proname = parts[2]::name AND p.pronamespace = schema_id ORDER BY p.oid);
  ELSE
    SELECT ROW(c.oid, c.relowner, c.reloptions::text ~ 'security_\w+=(true|on)', c.relrowsecurity,
               c.relforcerowsecurity, c.relhassubclass, has_table_privilege(c.oid, 'SELECT'),
      CASE WHEN c.relrowsecurity THEN ARRAY(SELECT ROW(p.oid, p.xmin) FROM pg_policy p WHERE p.polrelid = c.oid
        ORDER BY p.polname)::text || (SELECT rolbypassrls FROM pg_roles WHERE oid = role) END,
      pg_has_role(role, c.relowner, 'USAGE'),
      CASE WHEN c.relkind = 'v' THEN (
        SELECT w.xmin FROM pg_rewrite w WHERE w.ev_class = c.oid AND w.rulename = '_RETURN') END,
      ARRAY(SELECT i.indkey::text FROM pg_index i WHERE i.indrelid = c.oid AND i.indisprimary),
      ARRAY(SELECT ROW(a.attname, a.atttypid, a.atttypmod, a.attcollation, a.attnotnull,
                       has_column_privilege(role, c.oid, a.attnum, 'SELECT'),
                       CASE WHEN a.atttypid >= 16384 THEN argus_private.type_mark(a.atttypid) END)
            FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum))
    INTO facts FROM pg_class c WHERE c.relname = parts[2]::name AND c.relnamespace = schema_id;
  END IF;
  RETURN encode(sha256(convert_to(concat(facts, has_schema_privilege(role, schema_id, 'USAGE'),
                                         argus_private.has_installers_rights(role)), 'UTF8')), 'hex');
END
$$;
