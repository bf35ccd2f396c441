-- How many changes one transaction may apply: for one profile, and for all together. A kB of data counts as one more.
-- Every other profile's events wait while these are written.
CREATE OR REPLACE FUNCTION argus_private.piece_size(OUT for_one integer, OUT for_all integer)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  for_all := 20000;
  for_one := least(for_all, (SELECT max_alerts_per_step FROM argus.settings LIMIT 1));
END
$$;
