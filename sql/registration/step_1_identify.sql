-- Registration is four triggers, which fire in the order of their names. Steps 1 and 3 need the
-- user's rights and steps 2 and 4 the installer's; as triggers they can take turns with no function
-- that a user may call. They pass notes to each other in NEW.analysis.
--
-- This one notes what a definer function cannot see: who is writing, and with what search path.
-- It therefore cannot fix its own search path. Every name is qualified, so none can be shadowed.
CREATE OR REPLACE FUNCTION argus_private.identify_editor() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  NEW.analysis := pg_catalog.jsonb_build_object(
    'editor', pg_catalog.quote_ident(CURRENT_USER::pg_catalog.text),
    'schemas', pg_catalog.current_schemas(false),
    'cleared', NEW.analysis IS NULL);
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER step_1_identify BEFORE INSERT OR UPDATE ON argus.profiles
FOR EACH ROW EXECUTE FUNCTION argus_private.identify_editor();
ALTER TABLE argus.profiles ENABLE ALWAYS TRIGGER step_1_identify;
