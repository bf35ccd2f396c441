-- Adds to a query's parse tree and dependencies those of every view that it reaches, and lists the
-- relations and functions in them all. System views are not opened.
CREATE OR REPLACE FUNCTION argus_private.follow_views(
  view_id oid, INOUT tree text, INOUT uses pg_depend[], OUT relations pg_class[], OUT functions oid[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
  waiting oid[] := argus_private.numbers_after(':relid ', tree);
  seen oid[] := ARRAY[view_id, 0];
  relation pg_class;
  rule pg_rewrite;
  id oid;
BEGIN
  relations := '{}';
  WHILE waiting <> '{}' LOOP
    id := waiting[1];
    waiting := waiting[2:];
    CONTINUE WHEN id = ANY (seen);
    seen := seen || id;
    SELECT * INTO relation FROM pg_class WHERE oid = id;
    IF NOT FOUND THEN
      RAISE serialization_failure USING MESSAGE = format('%s is newer than this transaction''s snapshot', id::regclass), HINT = 'Try again in a new transaction.';
    END IF;
    relations := relations || relation;
    IF relation.relkind = 'v' AND id >= 16384 THEN
      SELECT * INTO rule FROM pg_rewrite WHERE ev_class = id AND rulename = '_RETURN';
      tree := tree || rule.ev_action::text;
      waiting := waiting || argus_private.numbers_after(':relid ', rule.ev_action::text);
      uses := uses || ARRAY(SELECT d FROM pg_depend d WHERE d.classid = 'pg_rewrite'::regclass AND d.objid = rule.oid);
    END IF;
  END LOOP;

  -- The labels end :funcid, :opfuncid, :aggfnoid and :winfnoid.
  functions := argus_private.numbers_after('fnoid ', tree);
  IF 16384 <= ANY (functions) THEN
    -- An aggregate is always marked IMMUTABLE, whatever its parts are.
    functions := functions || ARRAY(
      SELECT unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn]::oid[])
      FROM pg_aggregate WHERE aggfnoid::oid = ANY (functions) AND aggfnoid::oid >= 16384);
  END IF;
  functions := array_remove(functions || argus_private.numbers_after('funcid ', tree), 0::oid);
END
$$;
