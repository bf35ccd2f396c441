CREATE OR REPLACE VIEW argus.stream_status WITH (security_barrier) AS
SELECT s.name,
       CASE WHEN NOT s.enabled THEN 'paused' WHEN r.version IS DISTINCT FROM s.version OR r.waits THEN 'pending'
            WHEN r.error IS NOT NULL THEN 'failed' WHEN r.mark IS NULL THEN 'pending' ELSE 'active' END AS state,
       CASE WHEN r.version = s.version THEN r.error END AS error,
       s.analysis ->> 'leads' AS source, r.output, r.rows_in, r.last_seq AS rows_out,
       r.backlog_rows + (SELECT coalesce(sum(b.rows), 0) FROM argus_private.batches b
                         WHERE b.source = r.source AND b.step > r.step AND b.inserts IS NOT NULL)::bigint
         + (SELECT coalesce(sum(c.rows), 0) FROM argus_private.changes c
            WHERE c.source = r.source AND c.kind = 'i')::bigint AS backlog_rows,
       r.late_rows, r.lost_rows, r.gaps, s.shed_after, r.sampling, r.shed_rows
FROM argus.streams s JOIN argus_private.stream_runs r USING (id)
WHERE argus_private.may_see(s.owner);
