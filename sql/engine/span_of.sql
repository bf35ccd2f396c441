-- Where in a source's log to find the changes after one step, up to another.
-- With no end, the changes that have no step yet too.
-- They are `alone` if no other rows lie between them.
CREATE OR REPLACE FUNCTION argus_private.span_of(source integer, after bigint, upto bigint) RETURNS argus_private.span
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
  span argus_private.span;
  has_gap boolean;
  present bigint;
  inside bigint;
BEGIN
  WITH found AS (
    SELECT b.changes, b.rows, b.first_tid, b.last_tid, b.gap FROM argus_private.batches b
    WHERE b.source = source AND b.step > after AND b.step <= coalesce(upto, 9223372036854775807)
    UNION ALL
    SELECT ARRAY[c.id], c.rows, c.first_tid, c.last_tid, c.kind::text FROM argus_private.changes c
    WHERE upto IS NULL AND c.xid >= '0' AND c.source = source)
  SELECT ARRAY(SELECT unnest(f.changes) FROM found f), coalesce(sum(f.rows), 0), min(f.first_tid), max(f.last_tid),
         bool_or(f.gap = 'g')
  INTO span.changes, span.rows, span.first_tid, span.last_tid, has_gap FROM found f;
  IF has_gap AND upto IS NULL THEN
    RAISE SQLSTATE 'AR003' USING MESSAGE = 'the table has later changes that its log does not show';
  END IF;

  -- VACUUM FULL and a restore move the rows.
  IF span.rows > 0 THEN
    EXECUTE format('SELECT count(*) FILTER (WHERE change = ANY ($3)), count(*)
                    FROM argus_private.log_%s WHERE ctid >= $1 AND ctid <= $2', source)
    INTO present, inside USING span.first_tid, span.last_tid, span.changes;
    span.alone := present = span.rows AND inside = span.rows;
    IF present <> span.rows THEN
      span.first_tid := '(0,0)';
      span.last_tid := '(4294967294,0)';
    END IF;
  END IF;
  RETURN span;
END
$$;
