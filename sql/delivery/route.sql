-- Turns a destination's next events, and its notices that are due, into deliveries. Returns whether more events wait.
-- Its tables swing between empty and huge, so planner settings fix its plans instead of statistics.
CREATE OR REPLACE FUNCTION argus_private.route(destination_name text) RETURNS boolean
LANGUAGE plpgsql SET TimeZone = 'UTC' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
SET enable_bitmapscan = off AS $$
DECLARE
  portion constant integer := 2000;
  horizon timestamptz := clock_timestamp();
  newest constant bigint := argus.last_seq();
  d argus.destinations;
  r argus_private.routes;
  noise_mark numeric;
  may_fold boolean;
  upto bigint;
  first_made bigint;
BEGIN
  SELECT * INTO d FROM argus.destinations WHERE name = destination_name AND enabled;
  SELECT * INTO r FROM argus_private.routes WHERE destination = d.name;
  noise_mark := (SELECT sum(hashtextextended(setting, 0))
                 FROM (SELECT s::text FROM argus.silences s WHERE ends_at > horizon
                       UNION ALL SELECT n::text FROM argus.noise_rules n
                       UNION ALL SELECT (d.hold, d.cooldown)::text) AS settings (setting));
  IF d.name IS NULL OR (r.position >= newest AND r.mark = noise_mark
                        AND NOT EXISTS (SELECT FROM argus_private.due_notices(d.name, horizon, 1))) THEN
    RETURN false;
  END IF;
  SELECT * INTO r FROM argus_private.routes WHERE destination = d.name FOR UPDATE;
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  may_fold := d.storm IS NOT NULL OR EXISTS (SELECT FROM argus.noise_rules WHERE storm IS NOT NULL);
  upto := greatest(r.position, least(r.position + portion, newest));
  IF upto < newest THEN
    horizon := argus_private.unread_since(upto - 1);
    -- The events of one step have one time. A backfill is one step, and gets one summary.
    IF may_fold THEN
      upto := least(newest, (
        SELECT seq - 1 FROM argus.alert_events WHERE seq > upto AND at <> horizon ORDER BY seq LIMIT 1));
    END IF;
  END IF;

  WITH made AS (
    INSERT INTO argus.deliveries (destination, kind, alert_id, profile, owner, body, state, reason, silence_id, due_at)
    SELECT d.name, m.kind, m.alert_id, m.profile, m.owner, m.body,
           CASE WHEN m.reason IS NULL THEN 'pending' ELSE 'withheld' END, m.reason, m.silence_id,
           CASE WHEN m.reason IS NULL
             AND m.alert_id IS DISTINCT FROM lag(m.alert_id) OVER (PARTITION BY m.reason IS NULL ORDER BY m.ordinality)
                 AND (m.kind = 'raised' OR argus_private.first_pending(d.name, m.alert_id) IS NULL) THEN now() END
    FROM argus_private.replay_events(
      d, r.position, upto, horizon, r.mark IS DISTINCT FROM noise_mark) WITH ORDINALITY AS m
    WHERE m.kind = ANY (d.events) ORDER BY m.ordinality
    RETURNING id)
  SELECT min(id) INTO first_made FROM made;
  UPDATE argus_private.routes SET position = upto, mark = noise_mark WHERE destination = d.name;

  IF first_made IS NOT NULL THEN
    -- If a crash took back a message that had been sent, it would be made again with another id.
    SET LOCAL synchronous_commit TO DEFAULT;
    PERFORM argus_private.fold_storms(d, first_made) WHERE may_fold;
  END IF;
  RETURN upto < newest;
END
$$;
