-- Applies changes in profiles' results to their matches and alerts. `moment` is the step that the changes lead to.
-- Rows of weight 0 restate all the copies of their key, whatever it held before; one with no data leaves it none.
-- Unless `due`, a timer profile's changes are put by. What is too much for one transaction is queued.
CREATE OR REPLACE FUNCTION argus_private.settle(changes argus_private.match[], moment bigint, due boolean) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  IF cardinality(changes) + pg_column_size(changes) / 1024 > (argus_private.piece_size()).for_one
    OR EXISTS (SELECT FROM argus_private.queued)
  THEN
    changes := argus_private.queue_excess(changes, moment, due);
  END IF;
  PERFORM argus_private.apply_changes(changes, moment, due, false);
END
$$;
