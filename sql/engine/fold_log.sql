-- Folds a source's changes after one step, up to another, into the first step of them. Changes that cancel are dropped,
-- so what is kept grows only with the difference in the table. Returns how many rows it deleted.
-- Past a quarter of max_backlog it keeps only a gap, since the log must leave room for everyone else's changes.
CREATE OR REPLACE FUNCTION argus_private.fold_log(source_id integer, after bigint, upto bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  few constant integer := 1000;
  log constant text := format('argus_private.log_%s', source_id);
  folded argus_private.batches;
  earlier argus_private.batches;
  span argus_private.span;
  netting record;
  width numeric;
BEGIN
  SELECT sum(rows) FILTER (WHERE step > after + 1), max(gap COLLATE "C") INTO folded.rows, folded.gap
  FROM argus_private.batches WHERE source = source_id AND step > after AND step <= upto;
  IF folded.rows IS NULL OR to_regclass(log) IS NULL THEN
    RETURN 0;
  END IF;
  -- What was folded before is netted again about once each time that it doubles.
  SELECT * INTO earlier FROM argus_private.batches
  WHERE (source, step) = (source_id, after + 1) AND random() * rows > folded.rows AND rows > few;

  IF folded.gap IS DISTINCT FROM 'g' THEN
    span := argus_private.span_of(source_id, coalesce(earlier.step, after), upto);
    folded.changes := coalesce(earlier.changes, span.changes[1:1]);
    netting := argus_private.netted_log(source_id);
    EXECUTE format(
      'WITH _l AS (DELETE FROM %1$s WHERE ctid >= $1 AND ctid <= $2 AND change = ANY ($3) RETURNING *),
       added AS (INSERT INTO %1$s AS a (change, w%2$s) SELECT $4, sign(net)%2$s FROM (%3$s) AS n WHERE copy <= abs(net)
                 RETURNING ctid AS at, pg_column_size(a) AS width)
       SELECT count(*) + $5, least(min(at), $6), greatest(max(at), $7), avg(width) FROM added',
      log, netting.columns, netting.query)
    INTO folded.rows, folded.first_tid, folded.last_tid, width
    USING span.first_tid, span.last_tid, span.changes, folded.changes[1],
      coalesce(earlier.rows, 0), earlier.first_tid, earlier.last_tid;
    DELETE FROM argus_private.batches WHERE source = source_id AND step > after AND step <= upto;
    INSERT INTO argus_private.batches (source, step, changes, rows, first_tid, last_tid, gap)
    VALUES (source_id, after + 1, folded.changes, folded.rows, folded.first_tid, folded.last_tid, folded.gap);
    IF (folded.rows * width > (SELECT max_backlog / 4 FROM argus.settings)) IS NOT TRUE THEN
      RETURN span.rows;
    END IF;
  END IF;

  span := argus_private.span_of(source_id, after, upto);
  EXECUTE format('DELETE FROM %s WHERE ctid >= $1 AND ctid <= $2 AND change = ANY ($3)', log)
  USING span.first_tid, span.last_tid, span.changes;
  DELETE FROM argus_private.batches WHERE source = source_id AND step > after AND step <= upto;
  INSERT INTO argus_private.batches (source, step, changes, rows, gap) VALUES (source_id, after + 1, '{}', 0, 'g');
  RETURN span.rows;
END
$$;
