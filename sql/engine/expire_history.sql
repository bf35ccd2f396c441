-- Deletes some of the resolved alerts, with their triage, and of the events and deliveries that are older than the
-- retention setting.
-- An event stays until every consumer and destination has had it. Returns whether more remain.
-- Each search asks for the order of one index, so that no plan is left to statistics.
CREATE OR REPLACE FUNCTION argus_private.expire_history() RETURNS boolean
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_sort = off SET jit = off AS $$
DECLARE
  portion constant integer := 20000;
  cutoff constant timestamptz := now() - (SELECT retention FROM argus.settings);
  has_more constant boolean := argus_private.expire_deliveries(cutoff, portion);
  old_alerts bigint[];
  portion_end bigint;
  upto bigint;
BEGIN
  IF cutoff IS NULL THEN
    RETURN has_more;
  END IF;
  old_alerts := ARRAY(SELECT id FROM argus.alerts WHERE resolved_at < cutoff ORDER BY resolved_at LIMIT portion);
  IF old_alerts <> '{}' THEN
    -- One that is being triaged is left for next time, so that the engine never waits for a person.
    DELETE FROM argus.triage WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM argus.triage WHERE alert_id = ANY (old_alerts) ORDER BY alert_id FOR UPDATE SKIP LOCKED));
    old_alerts := ARRAY(SELECT unnest(old_alerts)
                        EXCEPT (SELECT alert_id FROM argus.triage WHERE alert_id = ANY (old_alerts) ORDER BY alert_id));
    DELETE FROM argus.alerts
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM argus.alerts WHERE id = ANY (old_alerts) ORDER BY id));
    DELETE FROM argus.triage_events WHERE alert_id = ANY (old_alerts);
  END IF;

  portion_end := (SELECT seq FROM argus.alert_events ORDER BY seq LIMIT 1) + portion - 1;
  upto := least(portion_end, argus_private.read_by_all());
  DELETE FROM argus.alert_events WHERE seq <= upto AND at < cutoff;
  RETURN has_more OR cardinality(old_alerts) = portion OR (FOUND AND upto = portion_end);
END
$$;
