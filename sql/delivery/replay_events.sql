-- Takes a destination's notices through the events in (after, upto], and then to `horizon`. Returns the messages that
-- this gives rise to, each alert's in order; one with a reason is withheld for good. Events are judged by their own
-- times, so a backlog gives what live routing would have.
-- `recheck` has every waiting notice judged again, and not only those that are due.
CREATE OR REPLACE FUNCTION argus_private.replay_events(
  d argus.destinations, after bigint, upto bigint, horizon timestamptz, recheck boolean)
RETURNS TABLE (kind text, alert_id bigint, profile text, owner regrole, body jsonb, reason text, silence_id bigint)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
  has_origins constant boolean := EXISTS (SELECT FROM argus_private.origins WHERE destination = d.name);
  earliest constant timestamptz := least(
    horizon, (SELECT min(at) FROM (SELECT at FROM argus.alert_events WHERE seq > after AND seq <= upto) AS events));
  e record;
  n argus_private.notices;
  stored argus_private.notices;
  loaded bigint;
  -- What is known of the profile of the notice in hand. Its alerts mostly come together.
  known record;
BEGIN
  SELECT NULL::text AS name, NULL::regrole AS owner INTO known;
  FOR e IN
    WITH events AS NOT MATERIALIZED (
      SELECT alert_id, seq, kind, profile, owner, data, at FROM argus.alert_events WHERE seq > after AND seq <= upto)
    SELECT * FROM events
    UNION ALL
    SELECT alert, NULL, 'horizon', NULL, NULL, NULL, horizon
    FROM (SELECT alert_id FROM events
          UNION
          SELECT alert FROM argus_private.due_notices(
            d.name, CASE WHEN recheck THEN 'infinity' ELSE horizon END, NULL)) AS touched (alert)
    ORDER BY 1, 2 NULLS LAST
  LOOP
    IF e.kind = 'raised' THEN
      n := ROW(d.name, e.alert_id, e.profile, e.owner, NULL, NULL, NULL, e.at, e.data, NULL, NULL, NULL, NULL, NULL);
      stored := NULL;
    ELSIF loaded IS DISTINCT FROM e.alert_id THEN
      SELECT * INTO n FROM argus_private.notices WHERE (alert, destination) = (e.alert_id, d.name);
      stored := n;
    END IF;
    loaded := e.alert_id;
    CONTINUE WHEN n.alert IS NULL;
    -- The profile may have been renamed. Alertmanager would treat a new name as a new alert.
    n.profile := coalesce(CASE WHEN d.kind <> 'alertmanager' THEN e.profile END, n.profile);

    IF (known.name, known.owner) IS DISTINCT FROM (n.profile, n.owner) THEN
      SELECT n.profile AS name, n.owner AS owner, names, p.severity, p.description, l.hold, l.cooldown,
             argus_private.is_wanted(n.profile, NULL, d.profiles, NULL) OR d.profiles && names AS is_routed,
             l.hold > '0' OR l.cooldown > '0' OR EXISTS (
               SELECT FROM argus.silences s
               WHERE s.ends_at > earliest AND argus_private.covers(s.profile, names)) AS may_wait
      INTO known FROM argus_private.names_of(ARRAY[n.profile]) AS names
      CROSS JOIN argus_private.noise_limits(d, names, n.owner) AS l
      LEFT JOIN argus.profiles p ON p.id = (SELECT argus_private.profile_named(n.profile)) AND p.owner = n.owner;
    END IF;
    alert_id := n.alert;
    profile := n.profile;
    owner := n.owner;

    IF n.owed IS NOT NULL THEN
      IF known.may_wait OR n.reason IS NOT NULL THEN
        n := argus_private.judge_notice(n, known.names, e.at, known.hold, known.cooldown);
      END IF;
      IF n.due <= e.at THEN
        n.reason := NULL;
        n.silence := NULL;
      END IF;
      IF n.reason IS NULL OR e.kind = 'resolved' THEN
        kind := n.owed;
        body := argus_private.message_body(n, n.owed, n.since);
        reason := n.reason;
        silence_id := n.silence;
        RETURN NEXT;
      END IF;
      IF n.reason IS NULL THEN
        IF n.owed = 'raised' AND known.cooldown > '0' AND n.key IS NOT NULL THEN
          INSERT INTO argus_private.cooldowns VALUES (d.name, n.key, n.due, n.due + known.cooldown)
          ON CONFLICT (key, destination) DO UPDATE SET sent_at = excluded.sent_at, expires_at = excluded.expires_at;
        END IF;
        n.owed := NULL;
        n.due := NULL;
      END IF;
    END IF;

    CASE e.kind
    WHEN 'raised' THEN
      IF has_origins THEN
        DELETE FROM argus_private.origins WHERE (destination, alert) = (d.name, n.alert) RETURNING key, severity
        INTO n.key, n.severity;
      END IF;
      n.severity := coalesce(n.severity, known.severity);
      n.description := known.description;
      n.owed := 'raised';
      n.since := e.at;
      IF NOT known.is_routed THEN
        n := NULL;
      ELSIF d.severities IS NOT NULL THEN
        n := CASE WHEN argus_private.is_wanted(n.profile, n.severity, NULL, d.severities) THEN n END;
      END IF;
    WHEN 'updated' THEN
      n.data := e.data;
      -- A message that is still owed will carry this data.
      IF n.owed IS NULL AND 'updated' = ANY (d.events) THEN
        n.owed := 'updated';
        n.since := e.at;
      END IF;
    WHEN 'resolved' THEN
      -- A destination that was told of an alert is told when it resolves, even during a silence.
      IF n.owed IS DISTINCT FROM 'raised' THEN
        kind := 'resolved';
        body := argus_private.message_body(n, kind, e.at);
        reason := NULL;
        silence_id := NULL;
        RETURN NEXT;
      END IF;
      IF stored.alert IS NOT NULL THEN
        DELETE FROM argus_private.notices WHERE (alert, destination) = (n.alert, d.name);
      END IF;
      n := NULL;
    ELSE
      IF stored.alert IS NULL THEN
        INSERT INTO argus_private.notices VALUES (n.*);
      ELSIF NOT n *= stored THEN
        UPDATE argus_private.notices
        SET (profile, data, owed, since, due, reason, silence)
          = (n.profile, n.data, n.owed, n.since, n.due, n.reason, n.silence)
        WHERE (alert, destination) = (n.alert, d.name);
      END IF;
    END CASE;
  END LOOP;
END
$$;
