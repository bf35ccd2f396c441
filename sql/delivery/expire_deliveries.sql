-- Deletes the cooldowns and storms that are over, and the silences and some of the finished deliveries from before
-- `cutoff`, if there is one. Returns whether more remain. Whatever was in force at the time of an event that has yet to
-- be routed is kept.
CREATE OR REPLACE FUNCTION argus_private.expire_deliveries(cutoff timestamptz, portion integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  old bigint[];
BEGIN
  DELETE FROM argus_private.cooldowns c WHERE expires_at < now()
    AND (expires_at >= (SELECT argus_private.unread_since(position) FROM argus_private.routes r
                        WHERE r.destination = c.destination)) IS NOT TRUE;
  DELETE FROM argus_private.storms WHERE greatest(since, summary_at) < now() - interval '1 hour';
  IF cutoff IS NULL THEN
    RETURN false;
  END IF;
  DELETE FROM argus.silences WHERE id = ANY (ARRAY(
    SELECT id FROM argus.silences
    WHERE ends_at < least(
      cutoff, argus_private.unread_since((SELECT min(position) FROM argus_private.routes))) FOR UPDATE SKIP LOCKED));
  old := ARRAY(SELECT id FROM argus.deliveries WHERE state <> 'pending' AND created_at < cutoff ORDER BY created_at
               LIMIT portion);
  DELETE FROM argus.deliveries WHERE id = ANY (old);
  RETURN cardinality(old) = portion;
END
$$;
