-- Does one transaction's worth of work on some profiles' queues, oldest first. Returns false if they were empty.
CREATE OR REPLACE FUNCTION argus_private.drain(ids bigint[]) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
  piece constant record := argus_private.piece_size();
  head record;
  room bigint := piece.for_all;
  taken tid[] := '{}';
  leaving argus_private.match[] := '{}';
  found_now argus_private.match[];
  finished tid[] := '{}';
BEGIN
  -- An edit changes the queue of its profile, and so waits for this transaction or comes wholly before it.
  PERFORM argus_private.lock_queues(ids);
  FOR head IN
    SELECT q.* FROM unnest(ids) AS id, LATERAL (
      SELECT ctid, profile, batch, part, weight, changes IS NULL AS resolves_all FROM argus_private.queued
      WHERE profile = id ORDER BY batch, part LIMIT 1) AS q
    ORDER BY q.batch
  LOOP
    EXIT WHEN room < piece.for_all AND head.weight > room;
    IF head.resolves_all THEN
      found_now := ARRAY(
        SELECT ROW(profile, key, data, -1)::argus_private.match FROM argus_private.matches
        WHERE profile = head.profile ORDER BY hash LIMIT piece.for_one);
      leaving := leaving || found_now;
      IF cardinality(found_now) < piece.for_one THEN
        finished := finished || head.ctid;
      END IF;
      room := room - greatest(1, cardinality(found_now));
    ELSIF head.part = 0 AND head.weight > piece.for_one THEN
      PERFORM argus_private.cut_batch(head.profile, head.batch);
      room := 0;
    ELSE
      taken := taken || head.ctid;
      room := room - head.weight;
    END IF;
  END LOOP;
  PERFORM argus_private.apply_changes(
    leaving || ARRAY(SELECT unnest(changes) FROM argus_private.queued WHERE ctid = ANY (taken)), NULL, true, true);
  DELETE FROM argus_private.queued WHERE ctid = ANY (taken || finished);
  RETURN room < piece.for_all;
END
$$;
