-- A query runs as the profile's owner, so only a role that could act as the owner may write it.
CREATE OR REPLACE FUNCTION argus_private.check_author(editor regrole, owner regrole, query text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF editor <> owner AND NOT (
    pg_has_role(editor::oid, owner::oid, 'USAGE')
    AND pg_has_role(editor::oid, owner::oid,
                    CASE WHEN current_setting('server_version_num')::integer >= 160000 THEN 'SET' ELSE 'MEMBER' END))
  THEN
    RAISE insufficient_privilege USING
      MESSAGE = format('its query runs with the rights of %s, so only that role and its members may change it', owner),
      HINT = 'Edit it as that role, or delete it and register it as your own.';
  END IF;
  IF current_setting('standard_conforming_strings') = 'off' AND strpos(query, chr(92)) > 0 THEN
    RAISE feature_not_supported USING
      MESSAGE = 'the query has a backslash, and standard_conforming_strings is off',
      HINT = 'Turn that setting on to register it.';
  END IF;
END
$$;
