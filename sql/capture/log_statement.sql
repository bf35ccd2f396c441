-- The SQL that copies rows to a source's log and writes their header, if there are any.
-- `old_rows` and `new_rows` are each NULL, a FROM item, or a row trigger's OLD or NEW. `numbered` keeps their order.
--
-- A user's type is turned to text by concat, which calls its output function. A cast would call
-- whatever function the type's owner has declared for it, and with the installer's rights.
CREATE OR REPLACE FUNCTION argus_private.log_statement(
  source integer, columns jsonb, change text, old_rows text, new_rows text, numbered boolean DEFAULT false) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  selects text;
BEGIN
  SELECT string_agg(
           format('SELECT %s, %s::smallint%s%s', change, side.weight,
             concat(CASE WHEN numbered THEN ', row_number() OVER ()' END, list.items),
             CASE WHEN NOT is_record THEN format(' FROM %s r', side.rows) END),
           ' UNION ALL ' ORDER BY side.weight)
  INTO selects
  FROM (VALUES ('(-1)', old_rows), ('(1)', new_rows)) AS side (weight, rows),
  LATERAL (SELECT side.rows IN ('OLD', 'NEW') AS is_record) AS kind,
  LATERAL (
    SELECT string_agg(format(CASE WHEN c ->> 'stored' = 'text' AND c ->> 'type' <> 'text'
                                  THEN ', CASE WHEN num_nulls(%1$s) = 0 THEN concat(%1$s) END' ELSE ', %s' END,
                             reference), '' ORDER BY n) AS items
    FROM jsonb_array_elements(columns) WITH ORDINALITY AS e (c, n),
    -- Always quoted: PL/pgSQL reserves words that SQL does not.
    format('%s."%s"', CASE WHEN is_record THEN side.rows ELSE 'r' END,
           replace(c ->> 'name', '"', '""')) AS reference) AS list
  WHERE side.rows IS NOT NULL;

  RETURN format(
    'WITH copied AS (INSERT INTO argus_private.log_%1$s (change, w%2$s) %3$s RETURNING ctid) '
    'INSERT INTO argus_private.changes (id, xid, at, source, rows, first_tid, last_tid, kind) '
    'SELECT %4$s, pg_current_xact_id(), clock_timestamp(), %1$s, count(*), min(copied.ctid), max(copied.ctid), %5$L '
    'FROM copied HAVING count(*) > 0 RETURNING rows',
    source,
    concat(CASE WHEN numbered THEN ', n' END, (
      SELECT string_agg(', c' || (c ->> 'slot'), '' ORDER BY n)
      FROM jsonb_array_elements(columns) WITH ORDINALITY AS e (c, n))),
    selects, change, CASE WHEN old_rows IS NULL THEN 'i' ELSE 'm' END);
END
$$;
