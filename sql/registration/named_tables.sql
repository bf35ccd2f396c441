-- The tables and views that a role may read, among the names in a query's FROM lists.
-- It may find too many: the engine's own analysis follows, and stops whatever capture is not needed.
CREATE OR REPLACE FUNCTION argus_private.named_tables(who regrole, tokens text[], path text) RETURNS regclass[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
  schemas constant text[] := ARRAY(
    SELECT (parse_ident(m[1]))[1] FROM regexp_matches(path, '((?:"[^"]*")+|[^", ]+)', 'g') AS m);
  -- For each open bracket, whether a FROM list is under way in it.
  listing boolean[] := '{false}';
  expected boolean := false;
  token text;
  depth integer := 1;
  parts text[];
  found_tables regclass[] := '{}';
BEGIN
  FOR i IN 1 .. cardinality(tokens) LOOP
    token := tokens[i];
    IF token = '(' THEN
      depth := depth + 1;
      listing[depth] := expected;
    ELSIF token IN ('from', 'join', 'table') OR (token = ',' AND listing[depth])
      OR (token IN ('only', 'lateral') AND expected) THEN
      listing[depth] := true;
      expected := true;
    ELSE
      IF token = ')' THEN
        depth := greatest(1, depth - 1);
      ELSIF token IN ('select', 'where', 'group', 'order', 'partition') THEN
        listing[depth] := false;
      ELSIF expected AND token ~ '^("[^"]|[a-z_]|[^\x01-\x7F])' THEN
        parts := parse_ident(CASE WHEN tokens[i + 1] = '.' AND tokens[i + 2] ~ '^("[^"]|[a-z_]|[^\x01-\x7F])'
                                  THEN token || '.' || tokens[i + 2] ELSE token END, false);
        found_tables := found_tables || ARRAY(
          SELECT oid::regclass FROM (
            SELECT c.oid, c.relkind, c.relnamespace FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relname = parts[cardinality(parts)]::name
              AND n.nspname = ANY (CASE cardinality(parts) WHEN 1 THEN schemas ELSE parts[1:1] END)
            ORDER BY array_position(schemas, n.nspname::text) LIMIT 1) AS c
          WHERE relkind IN ('r', 'p', 'v') AND has_schema_privilege(who::oid, relnamespace, 'USAGE')
            AND has_any_column_privilege(who::oid, oid, 'SELECT'));
      END IF;
      expected := false;
    END IF;
  END LOOP;
  RETURN found_tables;
END
$$;
