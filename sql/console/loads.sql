-- The lag of each lane and feed in seconds, under "lane 1" or "feed 1", and the cost of one of their profiles in
-- milliseconds, under "lane 1 GROUP" or "feed 1 each".
-- They are timed as a whole.
-- A lane's time is divided evenly among its nodes, and each node's among the profiles that share it.
-- The answer is a map because the planner cannot guess these sizes, and would join them row against row.
CREATE OR REPLACE FUNCTION argus_private.loads() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_nestloop = off AS $$
DECLARE
  lags jsonb;
  costs jsonb;
BEGIN
  WITH waiting AS (
    SELECT source, NULL AS step, min(at) AS since FROM argus_private.changes GROUP BY 1
    UNION ALL
    SELECT b.source, step, s.first_at FROM argus_private.batches b JOIN argus_private.steps s USING (step))
  SELECT jsonb_object_agg(id, greatest(date_part('epoch', clock_timestamp() - since), 0)) INTO lags
  FROM (SELECT l.id, min(w.since) AS since
        FROM (SELECT 'lane ' || id AS id, step, unnest(sources) AS source FROM argus_private.lanes
              UNION ALL
              SELECT 'feed ' || id, step, unnest(sources) FROM argus_private.feeds) AS l
        LEFT JOIN waiting w ON w.source = l.source AND (w.step IS NULL OR w.step > l.step) GROUP BY 1) AS oldest;

  WITH users AS (SELECT lane, root, node, sum(profiles) OVER (PARTITION BY lane, node)::float8 AS profiles
                 FROM argus_private.node_uses)
  SELECT jsonb_object_agg(id, cost) INTO costs
  FROM (SELECT concat_ws(' ', 'lane', lane, g.part) AS id,
          argus_private.faded(l.spent, l.spent_at) * own.nodes / whole.nodes AS cost
        FROM argus_private.group_roots g
        JOIN (SELECT lane, root, sum(1 / profiles) AS nodes FROM users GROUP BY 1, 2) AS own USING (lane, root)
        JOIN (SELECT lane, count(DISTINCT node) AS nodes FROM users GROUP BY 1) AS whole USING (lane)
        JOIN argus_private.costs l ON l.worker = 'lane ' || lane
        UNION ALL
        SELECT concat_ws(' ', 'feed', f.id, 'each'), argus_private.faded(c.spent, c.spent_at) / count(*)
        FROM argus_private.feeds f JOIN argus_private.feed_members m ON m.feed = f.id
        JOIN argus_private.costs c ON c.worker = 'feed ' || f.id GROUP BY f.id, c.worker) AS shares;

  RETURN coalesce(lags, '{}') || coalesce(costs, '{}');
END
$$;
