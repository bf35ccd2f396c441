-- Deletes some of the output that is older than its stream's retention, and returns whether more remains.
-- Rows carry no time, which a crash would change, so this also notes how far each output has come by now.
CREATE OR REPLACE FUNCTION argus_private.expire_outputs() RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
DECLARE
  portion constant integer := 50000;
  due record;
  deleted bigint;
  remains boolean := false;
BEGIN
  INSERT INTO argus_private.stream_ages
  SELECT id, r.last_seq, now() FROM argus_private.stream_runs r JOIN argus.streams s USING (id)
  WHERE s.retention IS NOT NULL AND r.last_seq > coalesce((
    SELECT max(seq) FROM argus_private.stream_ages a WHERE a.stream = r.id), 0);
  FOR due IN
    SELECT id, r.output, (
      SELECT max(seq) FROM argus_private.stream_ages a WHERE a.stream = r.id AND a.at <= now() - s.retention) AS seq
    FROM argus_private.stream_runs r JOIN argus.streams s USING (id)
    WHERE s.retention IS NOT NULL AND EXISTS (SELECT FROM pg_class WHERE oid = r.output)
  LOOP
    CONTINUE WHEN due.seq IS NULL;
    EXECUTE format('DELETE FROM %1$s
                    WHERE seq = ANY (ARRAY(SELECT seq FROM %1$s WHERE seq <= $1 ORDER BY seq LIMIT $2))', due.output)
    USING due.seq, portion;
    GET DIAGNOSTICS deleted = ROW_COUNT;
    remains := remains OR deleted = portion;
    DELETE FROM argus_private.stream_ages WHERE stream = due.id AND seq < due.seq;
  END LOOP;
  RETURN remains;
END
$$;
