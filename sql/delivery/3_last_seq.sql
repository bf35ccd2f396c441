-- The newest event, whoever may see it. With it a consumer can move past the events that are not for it.
CREATE OR REPLACE FUNCTION argus.last_seq() RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET enable_sort = off AS $$
BEGIN
  RETURN coalesce((SELECT seq FROM argus.alert_events ORDER BY seq DESC LIMIT 1), 0);
END
$$;
