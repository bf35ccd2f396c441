CREATE OR REPLACE VIEW argus.health AS
SELECT h.*, r.repairs, r.repairs_by_cause
FROM argus_private.engine_health() AS h,
  (SELECT coalesce(sum(profiles), 0)::bigint AS repairs,
     coalesce(jsonb_object_agg(cause, profiles), '{}') AS repairs_by_cause
   FROM (SELECT cause, sum(profiles) AS profiles FROM argus_private.repairs GROUP BY cause) AS each_cause) AS r;
