-- The value of a signal in the cell that holds `point`, from a result of haar_wavelet.
CREATE OR REPLACE FUNCTION argus.wavelet_point(
  wavelet jsonb, point double precision,
  OUT estimate double precision, OUT low double precision, OUT high double precision, OUT from_value double precision,
  OUT to_value double precision)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  SELECT * INTO estimate, low, high, from_value, to_value FROM argus.wavelet_range(wavelet, point, point);
END $$;

GRANT EXECUTE ON FUNCTION argus.wavelet_point(jsonb, double precision) TO PUBLIC;
