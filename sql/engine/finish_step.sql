-- Stores a lane's new position.
-- A tick of the clock that has written nothing leaves it, so an idle engine writes nothing.
CREATE OR REPLACE FUNCTION argus_private.finish_step(lane integer, reached bigint, at timestamptz, has_changes boolean)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF has_changes OR pg_current_xact_id_if_assigned() IS NOT NULL THEN
    UPDATE argus_private.lanes SET step = reached, clock = at WHERE id = lane;
  END IF;
END
$$;
