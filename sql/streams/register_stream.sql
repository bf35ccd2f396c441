-- Checks a stream, and fills the columns that are Argus's own. The three triggers before it are those of a profile.
CREATE OR REPLACE FUNCTION argus_private.register_stream() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  notes constant jsonb := NEW.analysis;
  cause text;
  remedy text;
BEGIN
  IF notes ? 'home' THEN
    PERFORM argus_private.seal_gateway(NEW.owner, notes ->> 'home');
  END IF;
  NEW.id := coalesce(OLD.id, nextval('argus_private.stream_id'));
  NEW.version := OLD.version;
  NEW.analysis := OLD.analysis;

  IF coalesce(btrim(NEW.name), '') = '' OR octet_length(NEW.name) > 63 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'its name must have 1 to 63 bytes',
      HINT = 'It is also the name of its output table.';
  ELSIF NEW.retention < interval '0' THEN
    RAISE invalid_parameter_value USING MESSAGE = '"retention" is negative',
      HINT = 'Leave it NULL to keep all its output.';
  ELSIF NEW.shed_after <= interval '0' THEN
    RAISE invalid_parameter_value USING MESSAGE = '"shed_after" must be positive',
      HINT = 'Leave it NULL to take every row.';
  END IF;

  IF TG_OP = 'INSERT' OR NEW.query IS DISTINCT FROM OLD.query OR NEW.backfill > OLD.backfill THEN
    NEW.version := coalesce(OLD.version, 0) + 1;
  END IF;
  IF TG_OP = 'INSERT' OR NEW.query IS DISTINCT FROM OLD.query THEN
    PERFORM argus_private.check_author((notes ->> 'editor')::regrole, NEW.owner, NEW.query);
    NEW.analysis := argus_private.analyze_stream(NEW, notes -> 'schemas');
  END IF;
  RETURN NEW;
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS cause = MESSAGE_TEXT, remedy = PG_EXCEPTION_HINT;
  RAISE USING ERRCODE = SQLSTATE, MESSAGE = format('stream "%s": %s', NEW.name, cause),
    HINT = coalesce(nullif(remedy, ''), 'Correct its query.');
END
$$;

CREATE OR REPLACE TRIGGER step_1_identify BEFORE INSERT OR UPDATE ON argus.streams
FOR EACH ROW EXECUTE FUNCTION argus_private.identify_editor();
CREATE OR REPLACE TRIGGER step_2_open_gateway BEFORE INSERT OR UPDATE ON argus.streams
FOR EACH ROW EXECUTE FUNCTION argus_private.open_gateway();
CREATE OR REPLACE TRIGGER step_3_create_gateway BEFORE INSERT OR UPDATE ON argus.streams
FOR EACH ROW WHEN (NEW.analysis ? 'home') EXECUTE FUNCTION argus_private.create_gateway();
CREATE OR REPLACE TRIGGER step_4_register BEFORE INSERT OR UPDATE ON argus.streams
FOR EACH ROW EXECUTE FUNCTION argus_private.register_stream();
ALTER TABLE argus.streams
  ENABLE ALWAYS TRIGGER step_1_identify, ENABLE ALWAYS TRIGGER step_2_open_gateway,
  ENABLE ALWAYS TRIGGER step_3_create_gateway, ENABLE ALWAYS TRIGGER step_4_register;
