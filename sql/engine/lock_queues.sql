-- Locks the first row of some profiles' queues, which stands for the whole queue.
-- If that row is gone once the lock is had, the next one is locked instead.
CREATE OR REPLACE FUNCTION argus_private.lock_queues(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  PERFORM FROM (SELECT unnest(ids) AS id ORDER BY 1) AS sorted, LATERAL (
    SELECT FROM argus_private.queued WHERE profile = id ORDER BY batch, part LIMIT 1 FOR UPDATE) AS head;
END
$$;
