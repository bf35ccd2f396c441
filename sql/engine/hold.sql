-- Keeps a value under a name until the transaction ends, or until CLOSE. A cursor is the one place for that which
-- writes nothing, takes no lock, and does not turn the value into text.
CREATE OR REPLACE FUNCTION argus_private.hold(name text, value anyelement) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  holder refcursor := name;
BEGIN
  OPEN holder SCROLL FOR SELECT value;
END
$$;
