-- Deletes some of the resolved alerts and events that are older than the retention setting, and returns whether more remain.
CREATE OR REPLACE FUNCTION argus_private.expire_history() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  portion constant integer := 20000;
  cutoff constant timestamptz := now() - (SELECT retention FROM argus.settings);
  alerts bigint[];
  events bigint[];
BEGIN
  IF cutoff IS NULL THEN
    RETURN false;
  END IF;
  alerts := ARRAY(SELECT id FROM argus.alerts WHERE resolved_at < cutoff LIMIT portion);
  events := ARRAY(SELECT seq FROM (SELECT seq, at FROM argus.alert_events ORDER BY seq LIMIT portion) AS oldest WHERE at < cutoff);
  IF alerts <> '{}' OR events <> '{}' THEN
    DELETE FROM argus.alerts WHERE id = ANY (alerts);
    DELETE FROM argus.alert_events WHERE seq = ANY (events);
  END IF;
  RETURN portion IN (cardinality(alerts), cardinality(events));
END
$$;
