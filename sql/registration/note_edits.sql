-- Notes which profiles a statement touched, for commit_edits, and refuses a cycle among them.
CREATE OR REPLACE FUNCTION argus_private.note_edits() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET jit = off AS $$
DECLARE
  alert_tables constant text[] := '{argus.alerts, argus.alert_events}';
  touched bigint[];
  redefined bigint[];
  chained bigint[];
BEGIN
  IF TG_OP = 'INSERT' THEN
    SELECT array_agg(id), array_agg(id), array_agg(id) FILTER (WHERE analysis -> 'relations' ?| alert_tables)
    INTO touched, redefined, chained FROM new_rows;
  ELSIF TG_OP = 'UPDATE' THEN
    -- A change to the analysis alone comes from the engine, and does not count as an edit.
    SELECT array_agg(id), array_agg(id) FILTER (WHERE n.version <> o.version),
           array_agg(id) FILTER (
             WHERE (n.version, n.name) <> (o.version, o.name) AND n.analysis -> 'relations' ?| alert_tables)
    INTO touched, redefined, chained FROM old_rows o JOIN new_rows n USING (id)
    WHERE n.analysis = o.analysis OR to_jsonb(n) - 'analysis' <> to_jsonb(o) - 'analysis';
    INSERT INTO argus_private.superseded
    SELECT id, o.version, o.key, o.analysis FROM old_rows o JOIN new_rows n USING (id)
    WHERE n.version <> o.version AND NOT n.backfill;
  ELSIF TG_OP = 'DELETE' THEN
    SELECT array_agg(id), array_agg(id) INTO touched, redefined FROM old_rows;
  ELSE
    SELECT array_agg(id), array_agg(id) INTO touched, redefined FROM argus.profiles;
  END IF;

  IF chained IS NOT NULL THEN
    PERFORM argus_private.refuse_cycles(chained);
  END IF;
  IF touched IS NOT NULL THEN
    INSERT INTO argus_private.uncommitted_edits (touched, redefined) VALUES (touched, coalesce(redefined, '{}'));
  END IF;
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER note_inserts AFTER INSERT ON argus.profiles
REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION argus_private.note_edits();
CREATE OR REPLACE TRIGGER note_updates AFTER UPDATE ON argus.profiles
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION argus_private.note_edits();
CREATE OR REPLACE TRIGGER note_deletes AFTER DELETE ON argus.profiles
REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION argus_private.note_edits();
CREATE OR REPLACE TRIGGER note_truncate BEFORE TRUNCATE ON argus.profiles
EXECUTE FUNCTION argus_private.note_edits();
ALTER TABLE argus.profiles
  ENABLE ALWAYS TRIGGER note_inserts, ENABLE ALWAYS TRIGGER note_updates,
  ENABLE ALWAYS TRIGGER note_deletes, ENABLE ALWAYS TRIGGER note_truncate;
