-- Creates a consumer if there is none of this name, and returns its position. A new one starts after `after`, or else
-- at the present.
CREATE OR REPLACE FUNCTION argus.subscribe(
  consumer text, profiles text[] DEFAULT NULL, severities text[] DEFAULT NULL, after bigint DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
  c argus.consumers;
BEGIN
  INSERT INTO argus.consumers (name, profiles, severities, position)
  VALUES (consumer, profiles, severities, after) ON CONFLICT DO NOTHING;
  SELECT * INTO c FROM argus.consumers WHERE name = consumer AND pg_has_role(owner::oid, 'USAGE');
  IF NOT FOUND THEN
    RAISE duplicate_object USING
      MESSAGE = format('the consumer "%s" belongs to another role', consumer), HINT = 'Choose another name.';
  ELSIF (coalesce(profiles, c.profiles), coalesce(severities, c.severities))
    IS DISTINCT FROM (c.profiles, c.severities)
  THEN
    RAISE duplicate_object USING
      MESSAGE = format('the consumer "%s" exists with another filter', consumer),
      HINT = 'Choose another name, or UPDATE its row of argus.consumers.';
  END IF;
  RETURN c.position;
END
$$;
