-- Resolves every match of some profiles that are being deleted: at once if they are few, and else through the queue.
CREATE OR REPLACE FUNCTION argus_private.resolve_all(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
  piece constant integer := (argus_private.piece_size()).for_one;
BEGIN
  IF NOT EXISTS (SELECT FROM argus_private.queued WHERE profile = ANY (ids))
    AND NOT EXISTS (SELECT FROM argus_private.matches WHERE profile = ANY (ids) OFFSET piece)
  THEN
    PERFORM argus_private.replace_matches(ids, '{}', NULL);
    RETURN;
  END IF;
  DELETE FROM argus_private.deferred WHERE profile = ANY (ids);
  INSERT INTO argus_private.queued (profile, name, owner, version, unique_key, silent, size, weight, growth)
  SELECT r.id, r.name, r.owner, r.version, false, false, few.size, few.size, 0
  FROM argus_private.runs r, LATERAL (
    SELECT count(*) AS size
    FROM (SELECT FROM argus_private.matches m WHERE m.profile = r.id LIMIT piece + 1) AS m) AS few
  WHERE r.id = ANY (ids);
END
$$;
