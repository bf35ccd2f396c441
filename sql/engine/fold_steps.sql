-- Folds the steps up to `upto` into one after each of some `pins`, and drops those that come before any pin.
-- The logs of `sources` are folded likewise; the others must have been trimmed. Returns how many rows each log lost,
-- and the steps that remain.
CREATE OR REPLACE FUNCTION argus_private.fold_steps(pins bigint[], sources integer[], upto bigint) RETURNS json
LANGUAGE plpgsql AS $$
DECLARE
  stretch record;
  source_id integer;
  deleted jsonb := '{}';
BEGIN
  FOR stretch IN
    SELECT pin, least(lead(pin) OVER (ORDER BY pin), upto) AS last FROM unnest(pins) AS pin WHERE pin < upto
  LOOP
    CONTINUE WHEN NOT EXISTS (SELECT FROM argus_private.steps WHERE step > stretch.pin + 1 AND step <= stretch.last);
    FOREACH source_id IN ARRAY sources LOOP
      deleted := deleted || jsonb_build_object(source_id,
        coalesce((deleted ->> source_id::text)::bigint, 0)
        + argus_private.fold_log(source_id, stretch.pin, stretch.last));
    END LOOP;
    INSERT INTO argus_private.steps
    SELECT stretch.pin + 1, max(clock), max(clock), true FROM argus_private.steps
    WHERE step > stretch.pin AND step <= stretch.last
    ON CONFLICT (step) DO UPDATE SET first_at = excluded.first_at, clock = excluded.clock, cut = true;
  END LOOP;
  DELETE FROM argus_private.steps WHERE step <= upto AND step - 1 <> ALL (pins);
  RETURN json_build_object('deleted', deleted, 'steps', argus_private.steps_between(0, upto));
END
$$;
