-- Brings argus.triage into line with an event. One that would change nothing is dropped, so a retry is harmless.
-- Scans are off, because one planned while the table was empty would make a statement that triages many alerts
-- quadratic.
CREATE OR REPLACE FUNCTION argus_private.apply_triage() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  max_length constant integer := 100000;
  max_name constant integer := 500;
  actor constant oid := quote_ident(NEW.actor)::regrole;
  was argus.triage;
  becomes argus.triage;
BEGIN
  IF NOT pg_has_role(actor, NEW.owner::oid, 'USAGE') AND NOT argus_private.has_installers_rights(actor) THEN
    RAISE insufficient_privilege USING
      MESSAGE = format('alert %s belongs to %s, so only that role and its members may triage it',
                       NEW.alert_id, NEW.owner),
      HINT = 'Act as that role.';
  END IF;
  IF NEW.detail !~ '\S' THEN
    NEW.detail := NULL;
  END IF;
  IF NEW.detail IS NULL AND NEW.action IN ('noted', 'closed') THEN
    RAISE invalid_parameter_value USING
      MESSAGE = CASE NEW.action WHEN 'noted' THEN 'the note is empty' ELSE 'the reason is empty' END,
      HINT = 'Give some text.';
  ELSIF length(NEW.detail) > (CASE NEW.action WHEN 'assigned' THEN max_name ELSE max_length END) THEN
    RAISE program_limit_exceeded USING
      MESSAGE = format('the text has %s characters', length(NEW.detail)),
      HINT = format('A note or a reason may have %s, and an assignee %s.', max_length, max_name);
  END IF;

  -- The row's lock puts the alert's events in order.
  INSERT INTO argus.triage AS t (alert_id, updated_at, updated_by, owner)
  VALUES (NEW.alert_id, clock_timestamp(), NEW.actor, NEW.owner)
  ON CONFLICT (alert_id) DO UPDATE SET state = t.state RETURNING * INTO was;
  becomes := was;
  CASE NEW.action
    WHEN 'acknowledged' THEN
      IF was.state = 'closed' THEN
        RAISE object_not_in_prerequisite_state USING
          MESSAGE = format('alert %s is closed', NEW.alert_id), HINT = 'Reopen it first.';
      END IF;
      becomes.state := 'acknowledged';
    WHEN 'assigned' THEN
      becomes.assignee := NEW.detail;
    WHEN 'noted' THEN
      becomes.notes := was.notes + 1;
    WHEN 'closed' THEN
      becomes.state := 'closed';
      becomes.reason := NEW.detail;
    WHEN 'reopened' THEN
      becomes.state := 'new';
      becomes.reason := NULL;
    ELSE
      RAISE invalid_parameter_value USING
        MESSAGE = format('%L is no act of triage', NEW.action),
        HINT = 'Use argus.acknowledge, assign, note, close or reopen.';
  END CASE;
  IF becomes IS NOT DISTINCT FROM was THEN
    DELETE FROM argus.triage
    WHERE alert_id = NEW.alert_id AND NOT EXISTS (SELECT FROM argus.triage_events WHERE alert_id = NEW.alert_id);
    RETURN NULL;
  END IF;

  NEW.seq := nextval('argus_private.triage_seq');
  NEW.at := clock_timestamp();
  UPDATE argus.triage SET (state, assignee, reason, notes, updated_at, updated_by)
    = (becomes.state, becomes.assignee, becomes.reason, becomes.notes, NEW.at, NEW.actor)
  WHERE alert_id = NEW.alert_id;
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER step_2_apply BEFORE INSERT ON argus.triage_events
FOR EACH ROW EXECUTE FUNCTION argus_private.apply_triage();
