-- Reports what timer profiles have put by.
CREATE OR REPLACE FUNCTION argus_private.settle_deferred(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  changes argus_private.match[];
BEGIN
  IF EXISTS (SELECT FROM argus_private.deferred WHERE profile = ANY (ids)) THEN
    WITH taken AS (DELETE FROM argus_private.deferred WHERE profile = ANY (ids) RETURNING *)
    SELECT array_agg(ROW(profile, key, data, sum)::argus_private.match) INTO changes
    FROM (SELECT profile, key, (array_agg(data ORDER BY id DESC))[1] AS data, sum(w) FROM taken GROUP BY 1, 2) AS netted;
    PERFORM argus_private.settle(changes, NULL, true);
  END IF;
END
$$;
