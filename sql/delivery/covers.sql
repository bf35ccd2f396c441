-- Whether the pattern of a silence or a noise rule covers a profile, given what argus_private.names_of says of its
-- name.
CREATE OR REPLACE FUNCTION argus_private.covers(pattern text, names text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN pattern = ANY (names) OR argus_private.fits(names[1], pattern);
