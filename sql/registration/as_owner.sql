-- Runs a SELECT of one jsonb column as an owner, under the settings in `context`.
-- The block is always rolled back; rows that it has already returned survive that. It is read-only, unless `setup`
-- makes temporary tables for it first. The owner's code can still drop the session's prepared statements and advisory
-- locks.
CREATE OR REPLACE FUNCTION argus_private.as_owner(who regrole, context jsonb, query text, setup text DEFAULT NULL)
RETURNS SETOF jsonb
LANGUAGE plpgsql AS $$
DECLARE
  gateway constant text := argus_private.require_gateway(who);
  path text;
  finished boolean := false;
BEGIN
  path := argus_private.enter_context(context);
  IF setup IS NULL THEN
    SET LOCAL transaction_read_only = on;
  ELSE
    PERFORM argus_private.call_gateway(gateway, who, path, 'execute', setup);
  END IF;
  RETURN QUERY SELECT * FROM argus_private.call_gateway(gateway, who, path, 'select', query);
  finished := true;
  RAISE SQLSTATE 'AR000';
EXCEPTION WHEN SQLSTATE 'AR000' THEN
  IF NOT finished THEN
    RAISE;
  END IF;
END
$$;
