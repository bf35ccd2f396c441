-- The given names, followed by the other names that the same profiles have had. Renaming a profile thus does not take
-- it out of a filter, a silence or a noise rule.
CREATE OR REPLACE FUNCTION argus_private.names_of(names text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN names || ARRAY(
    SELECT a.name FROM argus_private.aliases a
    WHERE a.profile = ANY (
      ARRAY(SELECT (SELECT profile FROM argus_private.aliases
                    WHERE name = given AND profile = argus_private.profile_named(name)) FROM unnest(names) AS given))
      AND a.profile = argus_private.profile_named(a.name));
END
$$;
