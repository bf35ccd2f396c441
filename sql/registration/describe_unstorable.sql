-- Does the work of describe_query for a query that cannot be a view, such as SELECT (a, b) FROM t, whose column is an
-- anonymous record. It can still be a view's subquery.
CREATE OR REPLACE FUNCTION argus_private.describe_unstorable(
  query text, gateway text, who regrole, context jsonb, registering boolean,
  OUT view_id oid, OUT definition text, OUT columns text[], OUT tree text, OUT contents jsonb, OUT uses pg_depend[])
LANGUAGE plpgsql AS $$
DECLARE
  bare constant text := regexp_replace(query, ';(\s|;|--[^\n]*(\n|$)|/\*([^*]|\*+[^*/])*\*+/)*$', '');
  path text;
  finished boolean := false;
BEGIN
  SELECT * INTO view_id, definition, columns, tree, contents, uses
  FROM argus_private.describe_query(
    format(E'SELECT FROM (\n%s\n) q', bare), gateway, who, context, registering, vet => true);
  definition := substring(definition FROM '^[^(]*\((.*)\) q(?:\(.*\))?$');

  BEGIN
    path := argus_private.enter_context(context);
    columns := ARRAY(SELECT name #>> '{}' FROM argus_private.call_gateway(gateway, who, path, 'select', format(
      'SELECT pg_catalog.to_jsonb(pg_catalog.json_object_keys(pg_catalog.row_to_json(r.*))) '
      'FROM (SELECT q.* FROM (SELECT) one LEFT JOIN (%s) q ON false) r', definition)) AS name);
    finished := true;
    RAISE SQLSTATE 'AR000';
  EXCEPTION WHEN SQLSTATE 'AR000' THEN
    IF NOT finished THEN
      RAISE;
    END IF;
  END;
  IF cardinality(columns) > (SELECT count(DISTINCT name) FROM unnest(columns) AS name) THEN
    RAISE duplicate_column USING MESSAGE = 'two output columns have one name', HINT = 'Give each its own name with AS.';
  END IF;
END
$$;
