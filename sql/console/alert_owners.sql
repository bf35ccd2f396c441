-- The owners whose alerts the current role may see, by one index search for each owner.
-- It is a view because a definer function would not know who had called it.
CREATE OR REPLACE VIEW argus.alert_owners WITH (security_barrier) AS
WITH RECURSIVE owners (owner) AS (
  (SELECT owner FROM argus.alerts ORDER BY owner LIMIT 1)
  UNION ALL
  SELECT (SELECT a.owner FROM argus.alerts a WHERE a.owner > o.owner ORDER BY a.owner LIMIT 1) FROM owners o
  WHERE o.owner IS NOT NULL)
SELECT owner FROM owners WHERE owner IS NOT NULL AND argus_private.may_see(owner);
