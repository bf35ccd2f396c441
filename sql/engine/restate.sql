-- The changes that take some profiles to `result` from where their queues will leave them.
-- Each key that may differ is restated, so it does not matter how far the queues have been drained meanwhile.
CREATE OR REPLACE FUNCTION argus_private.restate(ids bigint[], result argus_private.match[])
RETURNS argus_private.match[]
LANGUAGE plpgsql STABLE SET enable_sort = on AS $$
BEGIN
  RETURN ARRAY(
    WITH recorded AS (
      SELECT profile, key, data, 0::bigint AS batch, 1 AS had, 0 AS wanted, false AS is_relative
      FROM argus_private.matches WHERE profile = ANY (ids)
      UNION ALL
      SELECT c.profile, c.key, c.data, q.batch, (c.data IS NOT NULL)::integer, 0, c.w <> 0
      FROM argus_private.queued q, unnest(q.changes) AS c WHERE q.profile = ANY (ids)
      UNION ALL
      SELECT profile, key, data, NULL, 0, w, false FROM unnest(result)),
    -- Only a key's last record counts. If that is relative to the one before, the key is taken to differ.
    netted AS (
      SELECT profile, key, data, sum(had) AS had, sum(wanted) AS wanted, bool_or(is_relative) AS is_relative
      FROM (SELECT *, max(batch) OVER (PARTITION BY jsonb_hash_extended(key, 0), profile, key) AS last
            FROM recorded) AS r
      WHERE batch IS NULL OR batch = last GROUP BY 1, 2, 3),
    -- A silent match keeps no data, and stands for any copy of its key.
    differing AS (
      SELECT profile, key,
             array_agg(data) FILTER (WHERE wanted > 0) AS data, array_agg(wanted) FILTER (WHERE wanted > 0) AS copies
      FROM netted GROUP BY 1, 2
      HAVING bool_or(is_relative) OR sum(had) <> sum(wanted) OR bool_or(had > wanted AND data IS NOT NULL))
    SELECT ROW(d.profile, d.key, c.data, 0)::argus_private.match
    FROM differing d LEFT JOIN LATERAL (
      SELECT u.data FROM unnest(d.data, d.copies) AS u (data, copies), generate_series(1, u.copies)) AS c ON true);
END
$$;
