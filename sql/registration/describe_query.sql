-- Has PostgreSQL resolve a query, as its owner, by making a temporary view of it and rolling that back.
-- Gives the view's text with every name qualified, its parse tree, and what it depends on.
-- The tree's `contents` are slow to find, and are given only if they were needed here.
-- `vet` first checks the rights that the query needs, which CREATE VIEW does not, and that it is one statement.
CREATE OR REPLACE FUNCTION argus_private.describe_query(
  query text, gateway text, who regrole, context jsonb, registering boolean, vet boolean,
  OUT view_id oid, OUT definition text, OUT columns text[], OUT tree text, OUT contents jsonb, OUT uses pg_depend[])
LANGUAGE plpgsql AS $$
DECLARE
  path text;
  finished boolean := false;
BEGIN
  path := argus_private.enter_context(context);
  IF registering THEN
    -- To the registering connection a name means its temporary table first, which must then be refused.
    path := context ->> 'search_path';
  END IF;
  IF vet THEN
    PERFORM argus_private.call_gateway(gateway, who, path, 'check', query);
  END IF;
  -- The view's tree is compressed as it is stored, and the usual method is slow. Not every server has this one.
  BEGIN
    SET LOCAL default_toast_compression = lz4;
  EXCEPTION WHEN invalid_parameter_value THEN
    NULL;
  END;
  PERFORM argus_private.call_gateway(gateway, who, path, 'execute', 'CREATE TEMP VIEW argus_profile AS ' || query);

  PERFORM set_config('DateStyle', 'ISO', true), set_config('IntervalStyle', 'postgres', true),
          set_config('extra_float_digits', '3', true), set_config('standard_conforming_strings', 'on', true),
          set_config('quote_all_identifiers', 'off', true), set_config('bytea_output', 'hex', true);
  view_id := to_regclass('pg_temp.argus_profile');
  SELECT rtrim(pg_get_viewdef(view_id, false), ';'), r.ev_action::text,
         ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = view_id AND attnum > 0 ORDER BY attnum),
         ARRAY(SELECT d FROM pg_depend d
               WHERE d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refobjid <> view_id)
  INTO STRICT definition, tree, columns, uses
  FROM pg_rewrite r WHERE r.ev_class = view_id AND r.rulename = '_RETURN';
  IF vet AND NOT argus_private.has_installers_rights(who) THEN
    contents := argus_private.contents_of_tree(tree);
    PERFORM argus_private.check_hidden_rights(gateway, who, path, view_id, contents);
  END IF;
  finished := true;
  RAISE SQLSTATE 'AR000';
EXCEPTION WHEN SQLSTATE 'AR000' THEN
  IF NOT finished THEN
    RAISE;
  END IF;
END
$$;
