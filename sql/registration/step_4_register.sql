-- Checks a profile, and fills the columns that are Argus's own, whatever the statement put in them.
-- The installer may set `analysis` to NULL, to have it worked out again under the stored settings.
CREATE OR REPLACE FUNCTION argus_private.register() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  notes constant jsonb := NEW.analysis;
  editor constant regrole := notes ->> 'editor';
  cause text;
  remedy text;
  detail text;
BEGIN
  IF notes ? 'home' THEN
    PERFORM argus_private.seal_gateway(NEW.owner, notes ->> 'home');
  END IF;
  NEW.id := coalesce(OLD.id, nextval('argus_private.profile_id'));
  NEW.version := OLD.version;
  NEW.analysis := OLD.analysis;
  IF TG_OP = 'UPDATE' AND (notes ->> 'cleared')::boolean AND argus_private.has_installers_rights(editor)
     AND (NEW.query, NEW.key) IS NOT DISTINCT FROM (OLD.query, OLD.key)
  THEN
    NEW.analysis := argus_private.refresh_analysis(NEW);
  END IF;

  IF coalesce(btrim(NEW.name), '') = '' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'it has no name', HINT = 'Give it a name of its own.';
  ELSIF NEW.every <= interval '0' THEN
    RAISE invalid_parameter_value USING
      MESSAGE = format('"every" is %s, but must be positive', NEW.every),
      HINT = 'Leave it NULL to report on each change.';
  END IF;

  IF TG_OP = 'INSERT' OR (NEW.query, NEW.key) IS DISTINCT FROM (OLD.query, OLD.key) THEN
    NEW.version := coalesce(OLD.version, 0) + 1;
    IF NEW.query IS NOT DISTINCT FROM OLD.query AND TG_OP = 'UPDATE' THEN
      -- The text has not changed, so its author and its settings stay as they were.
      NEW.analysis := argus_private.refresh_analysis(NEW);
    ELSE
      PERFORM argus_private.check_author(editor, NEW.owner, NEW.query);
      NEW.analysis := argus_private.analyze_profile(
        NEW, argus_private.present_context(notes -> 'schemas'), registering => true);
    END IF;
  END IF;
  RETURN NEW;
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS cause = MESSAGE_TEXT, remedy = PG_EXCEPTION_HINT, detail = PG_EXCEPTION_DETAIL;
  RAISE USING ERRCODE = SQLSTATE, MESSAGE = format('profile "%s": %s', NEW.name, cause),
    HINT = concat_ws(' ', nullif(detail, ''),
                     coalesce(nullif(remedy, ''), 'Run the query on its own, as the same role, and correct it.'));
END
$$;

CREATE OR REPLACE TRIGGER step_4_register BEFORE INSERT OR UPDATE ON argus.profiles
FOR EACH ROW EXECUTE FUNCTION argus_private.register();
ALTER TABLE argus.profiles ENABLE ALWAYS TRIGGER step_4_register;
