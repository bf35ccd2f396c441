-- Writes a source's trigger functions anew, and mends its triggers. Replacing a trigger locks out writers only,
-- but dropping one locks out readers too, so only what is no longer wanted is dropped. A trigger is
-- dropped by dropping its function, which works even on a table that the installer does not own.
CREATE OR REPLACE FUNCTION argus_private.refit_triggers(source argus_private.sources) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  -- The text form of a user's type may hold dates or floats, and must not follow the writer's settings.
  settings constant text := CASE WHEN EXISTS (
    SELECT FROM jsonb_array_elements(source.columns) c WHERE c ->> 'stored' = 'text' AND c ->> 'type' <> 'text')
    THEN 'SET DateStyle = ISO SET IntervalStyle = postgres SET TimeZone = UTC '
         'SET extra_float_digits = 3 SET bytea_output = hex' END;
  stale regprocedure;
  target regclass;
  callee text;
  wanted record;
BEGIN
  FOR stale IN
    SELECT DISTINCT calls FROM argus_private.capture_triggers(source.id)
    WHERE (member, name) NOT IN (SELECT member, name FROM argus_private.wanted_triggers(source))
  LOOP
    EXECUTE format('DROP FUNCTION %s CASCADE', stale);
  END LOOP;

  FOR wanted IN SELECT * FROM argus_private.wanted_triggers(source) ORDER BY member LOOP
    IF wanted.member IS DISTINCT FROM target THEN
      target := wanted.member;
      callee := format('argus_private.capture_%s_%s()', source.id, target::oid);
      EXECUTE format(
        'CREATE OR REPLACE FUNCTION %s RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
        'SET search_path = pg_catalog, pg_temp %s AS %L',
        callee, settings, argus_private.trigger_body(source, target));
      EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', callee);
    END IF;
    -- Replacing a trigger changes the source's mark, and so has every profile on it recomputed.
    CONTINUE WHEN EXISTS (
      SELECT FROM pg_trigger t
      WHERE t.tgrelid = target AND t.tgname = wanted.name::name AND t.tgenabled = wanted.enabled
        AND t.tgfoid = callee::regprocedure);
    EXECUTE format('CREATE OR REPLACE TRIGGER %I %s EXECUTE FUNCTION %s', wanted.name, wanted.definition, callee);
    IF wanted.enabled <> 'O' THEN
      EXECUTE format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', target,
                     CASE wanted.enabled WHEN 'A' THEN 'ALWAYS' ELSE 'REPLICA' END, wanted.name);
    END IF;
  END LOOP;

  FOR stale IN
    SELECT * FROM argus_private.capture_functions(source.id)
    EXCEPT SELECT calls FROM argus_private.capture_triggers(source.id)
  LOOP
    EXECUTE format('DROP FUNCTION %s', stale);
  END LOOP;
END
$$;
