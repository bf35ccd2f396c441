-- Whether the silences and noise rules of `author` apply to the alerts of `owner`.
CREATE OR REPLACE FUNCTION argus_private.may_quiet(author regrole, owner regrole) RETURNS boolean
LANGUAGE sql STABLE
RETURN pg_has_role(author::oid, owner::oid, 'USAGE') OR argus_private.has_installers_rights(author::oid);
