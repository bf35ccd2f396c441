-- How often an item occurred, from a result of count_min_sketch.
-- Its cell in each line is the top of a 32-bit hash, which starts as the first bits of its SHA-256 and is multiplied
-- from line to line.
CREATE OR REPLACE FUNCTION argus.count_min_point(
  sketch jsonb, item text, OUT estimate bigint, OUT low bigint, OUT high bigint)
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  width constant integer := sketch -> 'width';
  bits bigint;
BEGIN
  IF (sketch -> 'numeric')::boolean THEN
    item := trim_scale(item::numeric);
  END IF;
  IF sketch ? 'counts' THEN
    estimate := coalesce((sketch -> 'counts' -> item)::bigint, 0);
  ELSIF sketch ? 'depth' THEN
    bits := ('x' || left(encode(sha256(convert_to(item, 'UTF8')), 'hex'), 8))::bit(32)::bigint;
    FOR line IN 0 .. (sketch -> 'depth')::integer - 1 LOOP
      estimate := least(estimate, (sketch #> ARRAY['cells', (line * width + (bits * width >> 32))::text])::bigint);
      bits := (bits * x'adb4a92d'::integer) & x'ffffffff'::bigint;
    END LOOP;
  ELSE
    RAISE invalid_parameter_value USING
      MESSAGE = 'argus.count_min_point needs a result of count_min_sketch as its first argument';
  END IF;
  low := greatest(0, estimate - (sketch -> 'error')::bigint);
  high := estimate;
END $$;

GRANT EXECUTE ON FUNCTION argus.count_min_point(jsonb, text) TO PUBLIC;
