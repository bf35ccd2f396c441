-- The state of each destination, without its secrets. Messages are counted only for the alerts that the caller may see.
CREATE OR REPLACE VIEW argus.destination_status WITH (security_barrier) AS
SELECT d.name, d.kind,
       CASE WHEN NOT d.enabled THEN 'disabled'
            WHEN r.error IS NOT NULL OR queue.has_failed THEN 'failing' ELSE 'ok' END AS state,
       d.profiles, d.severities, d.events, d.hold, d.cooldown, d.storm,
       greatest(argus.last_seq() - r.position, 0) AS unread, queue.pending, queue.oldest_pending,
       (SELECT count(*) FROM argus_private.notices n
        WHERE n.destination = d.name AND n.due IS NOT NULL AND argus_private.may_see(n.owner)) AS waiting,
       r.last_success, r.error, CASE WHEN r.paused_until > now() THEN r.paused_until END AS paused_until
FROM argus.destinations d JOIN argus_private.routes r ON r.destination = d.name,
  LATERAL (SELECT count(*) AS pending, min(m.created_at) AS oldest_pending, bool_or(m.attempts > 0) AS has_failed
           FROM argus.deliveries m
           WHERE m.destination = d.name AND m.state = 'pending' AND argus_private.may_see(m.owner)) AS queue;
