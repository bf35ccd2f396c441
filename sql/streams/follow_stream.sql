-- Keeps the engine's side of a stream, and its output table, in line with the user's statement.
CREATE OR REPLACE FUNCTION argus_private.follow_stream() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
DECLARE
  output regclass;
BEGIN
  IF TG_OP = 'TRUNCATE' THEN
    RAISE feature_not_supported USING MESSAGE = 'argus.streams cannot be truncated',
      HINT = 'Use DELETE FROM argus.streams.';
  ELSIF TG_OP = 'INSERT' THEN
    INSERT INTO argus_private.stream_runs (id, team) VALUES (NEW.id, NEW.id);
  ELSIF TG_OP = 'DELETE' THEN
    DELETE FROM argus_private.stream_runs r WHERE id = OLD.id RETURNING r.output INTO output;
    DELETE FROM argus_private.stream_backlog WHERE stream = OLD.id;
    DELETE FROM argus_private.stream_ages WHERE stream = OLD.id;
    PERFORM argus_private.forget_state(OLD.id);
  ELSIF NEW.name <> OLD.name THEN
    SELECT r.output INTO output FROM argus_private.stream_runs r WHERE id = NEW.id FOR UPDATE;
  END IF;
  IF EXISTS (SELECT FROM pg_class WHERE oid = output) THEN
    EXECUTE CASE TG_OP WHEN 'DELETE' THEN format('DROP TABLE %s', output)
      ELSE format('ALTER TABLE %s RENAME TO %I', output, NEW.name) END;
  END IF;

  IF TG_OP <> 'DELETE' AND starts_with(NEW.analysis ->> 'leads', 'argus_streams.') THEN
    IF NEW.version IS DISTINCT FROM OLD.version AND NOT EXISTS (
      SELECT FROM argus.streams s WHERE format('argus_streams.%I', s.name) = NEW.analysis ->> 'leads'
        AND (to_regclass(NEW.analysis ->> 'leads') IS NOT NULL OR pg_has_role(NEW.owner::oid, s.owner::oid, 'USAGE')
             OR argus_private.has_installers_rights(NEW.owner)))
    THEN
      RAISE undefined_table USING
        MESSAGE = format('stream "%s": relation "%s" does not exist', NEW.name, NEW.analysis ->> 'leads'),
        HINT = 'Register that stream first, or in the same statement.';
    ELSIF NEW.id IN (
      WITH RECURSIVE upstream (id, leads) AS (
        SELECT NULL::bigint, NEW.analysis ->> 'leads'
        UNION
        SELECT s.id, s.analysis ->> 'leads' FROM upstream u
        JOIN argus.streams s ON format('argus_streams.%I', s.name) = u.leads)
      SELECT id FROM upstream)
    THEN
      RAISE invalid_recursion USING
        MESSAGE = format('stream "%s": it would read its own output, directly or through other streams', NEW.name),
        HINT = 'Lead it with another table.';
    END IF;
  END IF;
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER follow_stream AFTER INSERT OR UPDATE OR DELETE ON argus.streams
FOR EACH ROW EXECUTE FUNCTION argus_private.follow_stream();
CREATE OR REPLACE TRIGGER refuse_truncate BEFORE TRUNCATE ON argus.streams
EXECUTE FUNCTION argus_private.follow_stream();
ALTER TABLE argus.streams ENABLE ALWAYS TRIGGER follow_stream, ENABLE ALWAYS TRIGGER refuse_truncate;
