-- The value that argus_private.hold keeps under a name. `value` only gives its type.
CREATE OR REPLACE FUNCTION argus_private.held(name text, INOUT value anyelement)
LANGUAGE plpgsql AS $$
DECLARE
  holder refcursor := name;
BEGIN
  FETCH FIRST FROM holder INTO value;
END
$$;
