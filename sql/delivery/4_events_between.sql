-- The first events after `after`, up to `upto`, that pass a filter and that the caller may see.
-- An event whose profile has been deleted or renamed has no known severity, and passes rather than be lost.
-- An event also passes if its profile had a wanted severity at any time since the alert was raised, so that a receiver
-- that was told of an alert is told when it resolves.
CREATE OR REPLACE FUNCTION argus.events_between(
  after bigint, upto bigint, profiles text[], severities text[], max_events integer) RETURNS SETOF argus.alert_events
LANGUAGE sql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
BEGIN ATOMIC
  SELECT e FROM argus.alert_events e
  WHERE e.seq > after AND e.seq <= upto
    AND (profiles IS NULL OR argus_private.is_wanted(e.profile, NULL, profiles, NULL)
         OR e.profile = ANY ((SELECT argus_private.names_of(profiles))::text[]))
    AND (severities IS NULL OR (SELECT argus_private.is_wanted(p.name, p.severity, NULL, severities)
                                FROM argus.profiles p WHERE p.name = e.profile) IS NOT FALSE
         OR e.alert_id <= ((SELECT argus_private.last_alerts_of(severities)) -> e.profile)::bigint)
  ORDER BY e.seq LIMIT max_events;
END;
