-- Cuts a queued batch into parts that each fit in a transaction. A wide row counts as several.
-- A key's changes stay together, or an update would be resolved and raised, unless they all go one way.
CREATE OR REPLACE FUNCTION argus_private.cut_batch(profile_id bigint, batch_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  piece constant integer := (argus_private.piece_size()).for_one;
  whole argus_private.queued;
BEGIN
  DELETE FROM argus_private.queued WHERE (profile, batch, part) = (profile_id, batch_id, 0) RETURNING * INTO whole;
  INSERT INTO argus_private.queued
  SELECT profile_id, batch_id, part, whole.name, whole.owner, whole.version, whole.unique_key, whole.silent,
         count(*), count(*) + coalesce(sum(pg_column_size((c).data) / 1024), 0), sum((c).w), array_agg(c)
  FROM (SELECT c, 1 + (CASE WHEN min((c).w) OVER alike > 0 OR max((c).w) OVER alike < 0 THEN upto
                            ELSE max(upto) OVER alike END - 1) / piece AS part
        FROM (SELECT c, hash,
                     sum(1 + coalesce(pg_column_size((c).data), 0) / 1024)
                       OVER (ORDER BY hash ROWS UNBOUNDED PRECEDING) AS upto
              FROM (SELECT c, jsonb_hash_extended((c).key, 0) AS hash
                    FROM (SELECT unnest(whole.changes) AS c) AS given) AS hashed) AS counted
        WINDOW alike AS (PARTITION BY hash)) AS placed
  GROUP BY part;
END
$$;
