-- The filter of a destination or a consumer. A NULL list lets everything through.
CREATE OR REPLACE FUNCTION argus_private.is_wanted(profile text, severity text, profiles text[], severities text[])
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (profiles IS NULL OR EXISTS (SELECT FROM unnest(profiles) AS pattern WHERE argus_private.fits(profile, pattern)))
   AND (severities IS NULL OR EXISTS (SELECT FROM unnest(severities) AS wanted WHERE lower(wanted) = lower(severity)));

GRANT EXECUTE ON FUNCTION argus_private.is_wanted(text, text, text[], text[]) TO PUBLIC;
