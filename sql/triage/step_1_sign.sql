-- Every act of triage is an INSERT into argus.triage_events. This runs with the user's rights, since a definer function
-- cannot see who called it.
CREATE OR REPLACE FUNCTION argus_private.sign_triage() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  NEW.actor := current_user;
  NEW.login := session_user;
  SELECT owner INTO NEW.owner FROM argus.alerts WHERE id = NEW.alert_id;
  IF NOT FOUND THEN
    RAISE no_data_found USING
      MESSAGE = format('there is no alert %s that you may see', coalesce(NEW.alert_id::text, 'NULL')),
      HINT = 'Take the id from argus.alerts.';
  END IF;
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER step_1_sign BEFORE INSERT ON argus.triage_events
FOR EACH ROW EXECUTE FUNCTION argus_private.sign_triage();
