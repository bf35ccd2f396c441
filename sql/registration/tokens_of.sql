-- A statement's tokens, as scan_sql gives them.
CREATE OR REPLACE FUNCTION argus_private.tokens_of(query text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT token FROM argus_private.scan_sql(query));
