-- Works out when the message that a notice owes may go, and what it waits for. With no reason to wait, it may go at
-- once.
CREATE OR REPLACE FUNCTION argus_private.judge_notice(
  n argus_private.notices, names text[], moment timestamptz, hold interval, cooldown interval)
RETURNS argus_private.notices
LANGUAGE plpgsql STABLE AS $$
DECLARE
  -- A message that has already waited is judged by the silences in force now, not by earlier ones.
  waited_until constant timestamptz := CASE WHEN n.reason IS NOT NULL THEN least(n.due, moment) END;
  cool_at timestamptz;
  silence record;
BEGIN
  n.due := greatest(n.since, waited_until);
  n.reason := NULL;
  n.silence := NULL;
  IF n.owed = 'raised' AND n.since + hold > n.due THEN
    n.due := n.since + hold;
    n.reason := 'hold';
  END IF;
  IF n.owed = 'raised' AND cooldown > '0' THEN
    cool_at := (SELECT c.sent_at + cooldown FROM argus_private.cooldowns c
                WHERE (c.key, c.destination) = (n.key, n.destination));
    IF cool_at > n.due THEN
      n.due := cool_at;
      n.reason := 'cooldown';
    END IF;
  END IF;
  -- Silences are looked at only once the other waits are over, so that the reason is the one that holds at `moment`.
  WHILE n.reason IS NULL OR n.due <= moment LOOP
    SELECT s.id, s.ends_at INTO silence FROM argus.silences s
    WHERE s.ends_at > n.due AND s.starts_at <= n.due AND argus_private.covers(s.profile, names) AND n.data @> s.match
      AND argus_private.may_quiet(s.owner, n.owner)
    ORDER BY s.ends_at DESC LIMIT 1;
    EXIT WHEN NOT FOUND;
    n.due := silence.ends_at;
    n.reason := 'silence';
    n.silence := silence.id;
  END LOOP;
  RETURN n;
END
$$;
