-- Reports what timer profiles have put by.
CREATE OR REPLACE FUNCTION argus_private.settle_deferred(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  changes argus_private.match[];
BEGIN
  IF EXISTS (SELECT FROM argus_private.deferred WHERE profile = ANY (ids)) THEN
    WITH taken AS (DELETE FROM argus_private.deferred WHERE profile = ANY (ids) RETURNING *)
    SELECT array_agg(ROW(profile, key, data, w)::argus_private.match) INTO changes FROM taken;
    PERFORM argus_private.settle(changes, NULL, true);
  END IF;
END
$$;
