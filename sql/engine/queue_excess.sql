-- Queues the changes of the profiles that have a queue already, or too many, and returns the rest.
-- Those with the fewest changes go first. A lane waits for this, so sorting a batch is left to `drain`.
CREATE OR REPLACE FUNCTION argus_private.queue_excess(
  given argus_private.match[], moment bigint, due boolean) RETURNS argus_private.match[]
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET enable_sort = off AS $$
DECLARE
  piece constant record := argus_private.piece_size();
  most constant bigint := (SELECT max_matches FROM argus.settings LIMIT 1);
  rest argus_private.match[];
  overgrown bigint;
BEGIN
  WITH batches AS MATERIALIZED (
    SELECT (c).profile, count(*) AS size, sum((c).w) AS growth, array_agg(c) AS changes,
           count(*) + coalesce(sum(pg_column_size((c).data) / 1024), 0) AS weight
    FROM (SELECT unnest(given) AS c) AS g GROUP BY 1),
  judged AS (
    SELECT b.profile, b.size, b.weight, b.growth, r.name, r.owner, r.version, r.unique_key,
           (moment <= r.silent_until) IS TRUE AS silent,
           (due OR r.every IS NULL OR (moment <= r.silent_until) IS TRUE)
             AND (b.weight > piece.for_one OR sum(b.weight) OVER (ORDER BY b.weight, b.profile) > piece.for_all
                  OR EXISTS (SELECT FROM argus_private.queued q WHERE q.profile = b.profile OFFSET 0)) AS is_queued
    FROM batches b, LATERAL (SELECT * FROM argus_private.runs r WHERE r.id = b.profile OFFSET 0) AS r),
  -- A full join is never a nested loop.
  paired AS MATERIALIZED (SELECT j.*, b.changes FROM judged j FULL JOIN batches b USING (profile)),
  added AS (
    INSERT INTO argus_private.queued (profile, name, owner, version, unique_key, silent, size, weight, growth, changes)
    SELECT profile, name, owner, version, unique_key, silent, size, weight, growth, changes
    FROM paired WHERE is_queued)
  SELECT
    ARRAY(SELECT unnest(changes) FROM paired WHERE NOT is_queued),
    -- Counting a whole result is slow, so it is done about ten times while one grows to the limit.
    (SELECT j.profile FROM judged j
     WHERE CASE WHEN j.is_queued AND j.growth > random() * most / 10
                THEN j.growth + (SELECT count(*) FROM argus_private.matches m WHERE m.profile = j.profile)
                     + (SELECT coalesce(sum(q.growth), 0) FROM argus_private.queued q WHERE q.profile = j.profile)
                     > most END LIMIT 1)
  INTO rest, overgrown;
  IF overgrown IS NOT NULL THEN
    PERFORM argus_private.refuse_matches(overgrown);
  END IF;
  RETURN rest;
END
$$;
