-- Keeps the writers' copy of max_backlog up to date. Deferred, since setval cannot be rolled back.
CREATE OR REPLACE FUNCTION argus_private.copy_max_backlog() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM setval('argus_private.max_backlog', NEW.max_backlog);
  RETURN NULL;
END
$$;

DROP TRIGGER IF EXISTS copy_max_backlog ON argus.settings;
CREATE CONSTRAINT TRIGGER copy_max_backlog AFTER INSERT OR UPDATE ON argus.settings
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION argus_private.copy_max_backlog();
ALTER TABLE argus.settings ENABLE ALWAYS TRIGGER copy_max_backlog;
