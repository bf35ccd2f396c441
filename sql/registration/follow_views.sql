-- Follows a query into every view that it reaches, and lists the dependencies, relations and functions of them all.
-- `contents` is an array of what contents_of_tree finds in the query and in each view. System views are not opened.
CREATE OR REPLACE FUNCTION argus_private.follow_views(
  view_id oid, own jsonb, INOUT uses pg_depend[], OUT contents jsonb, OUT relations pg_class[], OUT functions oid[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
  waiting oid[] := argus_private.oids_in(own -> 'relations');
  seen oid[] := ARRAY[view_id];
  relation pg_class;
  rule pg_rewrite;
  in_view jsonb;
  id oid;
BEGIN
  contents := jsonb_build_array(own);
  relations := '{}';
  functions := argus_private.oids_in(own -> 'functions');
  WHILE waiting <> '{}' LOOP
    id := waiting[1];
    waiting := waiting[2:];
    CONTINUE WHEN id = ANY (seen);
    seen := seen || id;
    SELECT * INTO relation FROM pg_class WHERE oid = id;
    IF NOT FOUND THEN
      RAISE serialization_failure USING
        MESSAGE = format('%s is newer than this transaction''s snapshot', id::regclass),
        HINT = 'Try again in a new transaction.';
    END IF;
    relations := relations || relation;
    IF relation.relkind = 'v' AND id >= 16384 THEN
      SELECT * INTO rule FROM pg_rewrite WHERE ev_class = id AND rulename = '_RETURN';
      in_view := argus_private.contents_of_tree(rule.ev_action::text);
      contents := contents || in_view;
      waiting := waiting || argus_private.oids_in(in_view -> 'relations');
      functions := functions || argus_private.oids_in(in_view -> 'functions');
      uses := uses || ARRAY(SELECT d FROM pg_depend d WHERE d.classid = 'pg_rewrite'::regclass AND d.objid = rule.oid);
    END IF;
  END LOOP;

  IF 16384 <= ANY (functions) THEN
    -- An aggregate is always marked IMMUTABLE, whatever its parts are.
    functions := functions || ARRAY(
      SELECT unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn]::oid[])
      FROM pg_aggregate WHERE aggfnoid::oid = ANY (functions) AND aggfnoid::oid >= 16384);
  END IF;
  functions := array_remove(functions, 0::oid);
END
$$;
