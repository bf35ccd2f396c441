-- Calls describe_query, and rewords PostgreSQL's errors about cursors and views in terms of profiles.
-- `storable` is false if the query has an output column that no view or table could have.
CREATE OR REPLACE FUNCTION argus_private.parse_query(
  query text, gateway text, who regrole, context jsonb, registering boolean,
  OUT view_id oid, OUT definition text, OUT columns text[], OUT tree text, OUT contents jsonb,
  OUT uses pg_depend[], OUT storable boolean)
LANGUAGE plpgsql AS $$
DECLARE
  one_select constant text := 'A profile is one read-only SELECT. A final semicolon and comments are fine.';
BEGIN
  SELECT *, true INTO view_id, definition, columns, tree, contents, uses, storable
  FROM argus_private.describe_query(query, gateway, who, context, registering, vet => true);
EXCEPTION
  WHEN invalid_table_definition OR indeterminate_collation THEN
    SELECT *, false INTO view_id, definition, columns, tree, contents, uses, storable
    FROM argus_private.describe_unstorable(query, gateway, who, context, registering);
  WHEN invalid_cursor_definition THEN
    RAISE invalid_object_definition USING
      MESSAGE = 'the query must be a single SELECT, with no second statement and no write', HINT = one_select;
  WHEN duplicate_column THEN
    RAISE duplicate_column USING
      MESSAGE = format('two output columns have one name: %s', SQLERRM),
      HINT = 'Give each its own name with AS: an alert''s data has one field for each.';
  WHEN syntax_error THEN
    IF query ~* '\mreturning\M' AND SQLERRM ~* '"(insert|update|delete|merge)"' THEN
      RAISE invalid_object_definition USING MESSAGE = 'the query must be a SELECT, but it writes', HINT = one_select;
    END IF;
    RAISE;
  WHEN feature_not_supported THEN
    IF SQLERRM ~ 'WITH' AND query ~* '\m(insert|update|delete|merge)\M' THEN
      RAISE invalid_object_definition USING
        MESSAGE = 'the query must be read-only, but a statement in its WITH clause writes', HINT = one_select;
    END IF;
    RAISE;
  WHEN insufficient_privilege THEN
    RAISE insufficient_privilege USING MESSAGE = SQLERRM, HINT = CASE
      WHEN has_database_privilege(who::oid, current_database(), 'TEMPORARY')
        THEN format('A profile runs with the rights of its owner, %s. Grant that role the right.', who)
      ELSE format('Argus checks a query in a temporary view: GRANT TEMPORARY ON DATABASE %I TO %s.', current_database(),
                  who) END;
END
$$;
