CREATE OR REPLACE VIEW argus.profile_status WITH (security_barrier) AS
SELECT p.name,
       CASE WHEN NOT p.enabled THEN 'paused'
            WHEN r.id IS NULL OR r.state = 'paused' THEN 'pending' ELSE r.state END AS state,
       r.strategy, r.reason, r.error, r.key,
       (SELECT count(*) FROM argus_private.matches m WHERE m.profile = p.id AND m.alert IS NULL) AS suppressed,
       coalesce(r.repairs, 0) AS repairs, r.repair_cause, r.repaired_at,
       (SELECT coalesce(sum(q.size), 0)::bigint FROM argus_private.queued q WHERE q.profile = p.id) AS queued,
       (SELECT max(b.progress) FROM argus_private.builds b WHERE r.id = ANY (b.profiles)) AS progress
FROM argus.profiles p LEFT JOIN argus_private.runs r ON r.id = p.id AND r.version = p.version
WHERE argus_private.may_see(p.owner);
