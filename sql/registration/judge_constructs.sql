-- Refuses a row lock. Otherwise gives the construct, if any, that makes the profile opaque, and whether the query reads
-- the clock. Each such construct can also change the result with no captured write. `contents` is from follow_views.
CREATE OR REPLACE FUNCTION argus_private.judge_constructs(
  contents jsonb, definition text, OUT opaque text, OUT clock boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  -- Those up to 8 are current_date and its kin; the rest are current_user and its kin.
  keywords constant oid[] := argus_private.oids_in(jsonb_path_query_array(contents, '$[*].keywords[*]'));
BEGIN
  IF contents @> '[{"kinds": ["ROWMARKCLAUSE"]}]' THEN
    RAISE invalid_object_definition USING
      MESSAGE = 'the query takes a row lock', HINT = 'Remove FOR UPDATE or FOR SHARE: a profile only reads.';
  END IF;
  clock := 8 >= ANY (keywords);
  opaque := CASE
    WHEN contents @> '[{"kinds": ["TABLESAMPLECLAUSE"]}]' THEN 'TABLESAMPLE'
    WHEN contents @> '[{"system_column": true}]' THEN 'a system column'
    WHEN 8 < ANY (keywords) THEN 'the current role, schema or database'
    WHEN contents @> '[{"kinds": ["COERCEVIAIO"]}]'
      AND definition ~* '''\s*(now|today|tomorrow|yesterday)[^'']*''::[a-z ]+\)::(date|time)'
      THEN 'text that is read as the present time'
  END;
END
$$;
