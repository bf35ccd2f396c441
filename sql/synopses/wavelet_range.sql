-- The sum of a signal over the cells from the one that holds `first` to the one that holds `last`, from a result of
-- haar_wavelet. A wavelet sums to zero over any range that has all of it or none, so only those at the two ends count:
-- at most two of each level. What the dropped ones among them would add is limited both by the largest of them and, by
-- Cauchy-Schwarz, by their norm.
CREATE OR REPLACE FUNCTION argus.wavelet_range(
  wavelet jsonb, first double precision, last double precision,
  OUT estimate double precision, OUT low double precision, OUT high double precision, OUT from_value double precision,
  OUT to_value double precision)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  start double precision;
  step double precision;
  cells integer;
  lower_edge integer;
  upper_edge integer;
  margin double precision;
BEGIN
  IF NOT wavelet ? 'largest_dropped' THEN
    RAISE invalid_parameter_value USING
      MESSAGE = 'a wavelet query needs a result of haar_wavelet as its first argument';
  END IF;
  start := wavelet -> 'start';
  step := wavelet -> 'step';
  cells := wavelet -> 'cells';
  from_value := floor(first / step) * step;
  to_value := CASE WHEN last < first THEN from_value ELSE (floor(last / step) + 1) * step END;
  lower_edge := greatest(0, least(cells, (from_value - start) / step));
  upper_edge := greatest(0, least(cells, (to_value - start) / step));

  WITH ends AS (
    SELECT DISTINCT (1 << level) + edge / size AS number, size, edge / size * size + size / 2 AS middle
    FROM generate_series(0, 30) AS level, LATERAL (SELECT cells >> level AS size) AS part,
      unnest(ARRAY[lower_edge, upper_edge]) AS edge
    WHERE size > 1 AND edge < cells
  ), overlap AS (
    SELECT 0 AS number, (upper_edge - lower_edge) / sqrt(cells) AS weight
    UNION ALL
    SELECT number,
           (greatest(0, size / 2 - abs(upper_edge - middle)) - greatest(0, size / 2 - abs(lower_edge - middle)))
             / sqrt(size)
    FROM ends
  )
  SELECT coalesce(sum(weight * coefficient), 0),
         coalesce(least(
           (wavelet -> 'largest_dropped')::double precision * sum(abs(weight)) FILTER (WHERE coefficient IS NULL),
           (wavelet -> 'error')::double precision * sqrt(sum(weight ^ 2) FILTER (WHERE coefficient IS NULL))), 0)
  INTO estimate, margin
  FROM overlap, LATERAL (SELECT (wavelet -> 'coefficients' -> number::text)::double precision AS coefficient) AS kept;
  low := estimate - margin;
  high := estimate + margin;
END $$;

GRANT EXECUTE ON FUNCTION argus.wavelet_range(jsonb, double precision, double precision) TO PUBLIC;
