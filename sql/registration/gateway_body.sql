-- The text of every owner's gateway. SET ROLE is no sandbox, since the code that it runs can set the
-- role back; inside a SECURITY DEFINER function it cannot.
--
-- Only its owner can make a gateway, so an upgrade cannot rewrite them: this text must stay as it is.
-- It qualifies every name, and checks the role itself, so it is safe whatever ALTER FUNCTION has done.
CREATE OR REPLACE FUNCTION argus_private.gateway_body() RETURNS text
LANGUAGE sql IMMUTABLE
RETURN $body$
DECLARE
  unread pg_catalog.refcursor;
BEGIN
  IF CURRENT_USER OPERATOR(pg_catalog.<>) who THEN
    RAISE insufficient_privilege;
  END IF;
  PERFORM pg_catalog.set_config('search_path', path, true);
  IF action OPERATOR(pg_catalog.=) 'select' THEN
    FOR result IN EXECUTE statement LOOP
      RETURN NEXT;
    END LOOP;
  ELSIF action OPERATOR(pg_catalog.=) 'check' THEN
    OPEN unread NO SCROLL FOR EXECUTE statement;
    CLOSE unread;
  ELSE
    EXECUTE statement;
  END IF;
END
$body$;
