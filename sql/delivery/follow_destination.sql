-- Keeps the engine's side of a destination in line with its row.
CREATE OR REPLACE FUNCTION argus_private.follow_destination() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  relation text;
BEGIN
  IF TG_OP = 'INSERT' THEN
    -- This is one statement, so that the position and the open alerts come from the same snapshot.
    WITH routed AS (INSERT INTO argus_private.routes (destination, position) VALUES (NEW.name, argus.last_seq()))
    INSERT INTO argus_private.notices (
      destination, alert, profile, owner, severity, description, raised_at, data, owed, since, due)
    SELECT NEW.name, a.id, a.profile, a.owner, p.severity, p.description, a.raised_at, a.data, 'raised', a.raised_at,
           now()
    FROM argus.alerts a LEFT JOIN argus.profiles p ON p.name = a.profile
    WHERE NEW.backfill AND a.resolved_at IS NULL
      AND argus_private.is_wanted(a.profile, p.severity, NEW.profiles, NEW.severities);
  ELSIF TG_OP = 'UPDATE' THEN
    -- The edit may have fixed what was failing, so delivery is tried again at once.
    PERFORM argus.retry_destination(NEW.name) WHERE NEW.enabled;
  ELSE
    FOREACH relation IN ARRAY
      '{argus_private.routes, argus_private.notices, argus_private.origins, argus_private.cooldowns, '
      'argus_private.storms, argus.deliveries}'::text[]
    LOOP
      EXECUTE format('DELETE FROM %s WHERE destination = $1 OR $1 IS NULL', relation) USING OLD.name;
    END LOOP;
  END IF;
  PERFORM pg_notify('argus_delivery', '');
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER follow_destination AFTER INSERT OR UPDATE OR DELETE ON argus.destinations
FOR EACH ROW EXECUTE FUNCTION argus_private.follow_destination();
CREATE OR REPLACE TRIGGER follow_truncate AFTER TRUNCATE ON argus.destinations
EXECUTE FUNCTION argus_private.follow_destination();
