-- Keeps each version of a profile's text, each change of its settings, and its removal.
CREATE OR REPLACE FUNCTION argus_private.record_edits() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_nestloop = off SET jit = off
SET IntervalStyle = postgres AS $$
DECLARE
  who constant text := current_setting('argus.actor');
  at_time constant timestamptz := clock_timestamp();
BEGIN
  IF TG_OP = 'INSERT' THEN
    INSERT INTO argus.profile_versions SELECT id, name, version, query, key, who, session_user, at_time, owner
    FROM new_rows;
  ELSIF TG_OP = 'UPDATE' THEN
    INSERT INTO argus.profile_versions
    SELECT id, n.name, n.version, n.query, n.key, who, session_user, at_time, n.owner
    FROM old_rows o JOIN new_rows n USING (id) WHERE n.version <> o.version;
    INSERT INTO argus.profile_changes (profile_id, profile, before, after, actor, login, at, owner)
    SELECT id, name, jsonb_object_agg(setting, was -> setting), jsonb_object_agg(setting, becomes -> setting), who,
           session_user, at_time, owner
    FROM (SELECT *, jsonb_object_keys(was) AS setting
          FROM (SELECT id, n.name, n.owner, argus_private.profile_settings(o) AS was,
                       argus_private.profile_settings(n) AS becomes
                FROM old_rows o JOIN new_rows n USING (id) OFFSET 0) AS pairs) AS settings
    WHERE was -> setting <> becomes -> setting GROUP BY id, name, owner;
  ELSE
    INSERT INTO argus.profile_changes (profile_id, profile, before, actor, login, at, owner)
    SELECT id, name, argus_private.profile_settings(o), who, session_user, at_time, owner FROM old_rows o;
  END IF;
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER record_2_inserts AFTER INSERT ON argus.profiles
REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION argus_private.record_edits();
CREATE OR REPLACE TRIGGER record_2_updates AFTER UPDATE ON argus.profiles
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION argus_private.record_edits();
CREATE OR REPLACE TRIGGER record_2_deletes AFTER DELETE ON argus.profiles
REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION argus_private.record_edits();
ALTER TABLE argus.profiles ENABLE ALWAYS TRIGGER record_2_inserts, ENABLE ALWAYS TRIGGER record_2_updates,
  ENABLE ALWAYS TRIGGER record_2_deletes;
