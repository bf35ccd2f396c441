-- Adds [key, values, profile, weight] rows to the stored outputs of patterns.
CREATE OR REPLACE FUNCTION argus_private.store_outputs(changes jsonb) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  emptied tid[];
BEGIN
  WITH stored AS (
    INSERT INTO argus_private.feed_outputs AS o
    SELECT (c -> 2)::bigint, jsonb_hash_extended(c - 3, 0), c - 3, sum((c -> 3)::integer)
    FROM jsonb_array_elements(changes) AS c GROUP BY 1, 2, 3
    ON CONFLICT (profile, hash) DO UPDATE SET copies = o.copies + excluded.copies
    RETURNING ctid, copies)
  SELECT array_agg(ctid) INTO emptied FROM stored WHERE copies <= 0;
  DELETE FROM argus_private.feed_outputs WHERE ctid = ANY (emptied);
END
$$;
