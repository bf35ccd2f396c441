CREATE OR REPLACE VIEW argus.profile_load WITH (security_barrier) AS
WITH loads AS MATERIALIZED (SELECT argus_private.loads())
SELECT p.name,
       CASE WHEN home IS NOT NULL THEN coalesce(((TABLE loads) -> home)::float8, 0) * interval '1 second' END AS lag,
       coalesce(((TABLE loads) ->> (home || ' ' || coalesce(m.part::text, 'each')))::float8,
                argus_private.faded(c.spent, c.spent_at), 0) * interval '1 millisecond' AS cost,
       (SELECT count(alert) FROM argus_private.matches WHERE profile = p.id) AS open_alerts
FROM argus.profiles p
LEFT JOIN argus_private.members m ON m.profile = p.id
LEFT JOIN argus_private.feed_members f ON f.profile = p.id
LEFT JOIN argus_private.costs c ON c.worker = 'rerun ' || p.id,
LATERAL (SELECT coalesce('lane ' || m.lane, 'feed ' || f.feed) AS home) AS placed
WHERE argus_private.may_see(p.owner);
