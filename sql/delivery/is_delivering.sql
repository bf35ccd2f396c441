-- Whether a destination that is not known to be down has yet to try a message for the events up to `upto`, or one that
-- was due at `moment`.
CREATE OR REPLACE FUNCTION argus_private.is_delivering(upto bigint, moment timestamptz) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (
  SELECT FROM argus.destinations d JOIN argus_private.routes r ON r.destination = d.name
  WHERE d.enabled AND (r.paused_until > moment) IS NOT TRUE
    AND (r.position < upto
         OR EXISTS (SELECT FROM argus_private.due_notices(d.name, moment, 1))
         OR EXISTS (SELECT FROM argus.deliveries m WHERE m.destination = d.name AND m.due_at <= now()
                      AND (m.due_at <= moment OR (
                        m.attempts = 0 AND (m.kind = 'summary' OR (m.body ->> 'timestamp')::timestamptz <= moment))))));
