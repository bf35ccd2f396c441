-- Refuses a row lock. Otherwise says why, if at all, the query's own constructs make the profile opaque
-- (each of which also hides changes), and whether they read the clock.
CREATE OR REPLACE FUNCTION argus_private.judge_constructs(tree text, definition text, OUT opaque text, OUT clock boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  -- Those up to 8 are current_date and its kin; the rest are current_user and its kin.
  keywords constant oid[] := argus_private.numbers_after('{SQLVALUEFUNCTION :op ', tree);
BEGIN
  IF strpos(tree, '{ROWMARKCLAUSE ') > 0 THEN
    RAISE invalid_object_definition USING MESSAGE = 'the query takes a row lock', HINT = 'Remove FOR UPDATE or FOR SHARE: a profile only reads.';
  END IF;
  clock := 8 >= ANY (keywords);
  opaque := CASE
    WHEN strpos(tree, '{TABLESAMPLECLAUSE ') > 0 THEN 'TABLESAMPLE'
    WHEN strpos(tree, ':varattno -') > 0 THEN 'a system column'
    WHEN 8 < ANY (keywords) THEN 'the current role, schema or database'
    WHEN definition ~* '''\s*(now|today|tomorrow|yesterday)[^'']*''::[a-z ]+\)::(date|time)' THEN 'text that is read as the present time'
  END;
END
$$;
