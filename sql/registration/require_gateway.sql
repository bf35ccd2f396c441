CREATE OR REPLACE FUNCTION argus_private.require_gateway(who regrole) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  gateway constant text := argus_private.gateway_of(who);
BEGIN
  IF gateway IS NULL THEN
    RAISE insufficient_privilege USING
      MESSAGE = format(
        'Argus can no longer run queries as their owner %s: the role or its gateway function was dropped or altered',
        who),
      HINT = 'As that role, run UPDATE argus.profiles SET enabled = enabled. '
             'Or delete the profile and register it as another role.';
  END IF;
  RETURN gateway;
END
$$;
