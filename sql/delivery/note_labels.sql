-- Records a profile's former names and severities, because filters select by them.
CREATE OR REPLACE FUNCTION argus_private.note_labels() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NEW.name <> OLD.name THEN
    INSERT INTO argus_private.aliases VALUES (OLD.name, OLD.id), (NEW.name, OLD.id)
    ON CONFLICT (name) DO UPDATE SET profile = excluded.profile;
  END IF;
  IF OLD.severity IS NOT NULL AND NEW.severity IS DISTINCT FROM OLD.severity THEN
    INSERT INTO argus_private.former_severities
    VALUES (OLD.id, coalesce(pg_sequence_last_value('argus_private.alert_id'), 0), OLD.severity) ON CONFLICT DO NOTHING;
  END IF;
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER note_labels AFTER UPDATE ON argus.profiles
FOR EACH ROW WHEN (NEW.name <> OLD.name OR NEW.severity IS DISTINCT FROM OLD.severity)
EXECUTE FUNCTION argus_private.note_labels();
