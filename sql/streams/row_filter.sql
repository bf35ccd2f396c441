-- The condition that row security puts on a role's reading of a table, or NULL if it puts none.
-- A stream's rows come from the log, where PostgreSQL would not apply it.
CREATE OR REPLACE FUNCTION argus_private.row_filter(relation regclass, reader regrole) RETURNS text
LANGUAGE sql STABLE
RETURN (
  SELECT (SELECT concat_ws(' AND ',
                   '(' || coalesce(string_agg(qual, ' OR ') FILTER (WHERE p.polpermissive), 'false') || ')',
                   string_agg(qual, ' AND ') FILTER (WHERE NOT p.polpermissive))
          FROM pg_policy p, LATERAL (SELECT '(' || pg_get_expr(p.polqual, p.polrelid) || ')') AS printed (qual)
          WHERE p.polrelid = c.oid AND p.polcmd IN ('r', '*')
            AND EXISTS (SELECT FROM unnest(p.polroles) AS bound
                        WHERE CASE bound WHEN 0 THEN true ELSE pg_has_role(r.oid, bound, 'USAGE') END))
  FROM pg_class c, pg_roles r
  WHERE c.oid = relation AND r.oid = reader AND c.relrowsecurity AND NOT (r.rolsuper OR r.rolbypassrls)
    AND (c.relforcerowsecurity OR NOT pg_has_role(r.oid, c.relowner, 'USAGE')));
