-- Tells record_edits who is writing, which a definer function cannot see. Triggers fire in order of name,
-- so this one overwrites the setting just before it is read, whatever the user put there.
CREATE OR REPLACE FUNCTION argus_private.name_actor() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_catalog.set_config('argus.actor', CURRENT_USER::pg_catalog.text, true);
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER record_1_actor AFTER INSERT OR UPDATE OR DELETE ON argus.profiles
EXECUTE FUNCTION argus_private.name_actor();
ALTER TABLE argus.profiles ENABLE ALWAYS TRIGGER record_1_actor;
