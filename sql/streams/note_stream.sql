-- Queues an edit of a stream. With a version, that version starts at this point among the changes.
CREATE OR REPLACE FUNCTION argus_private.note_stream(stream_id bigint, new_version integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO argus_private.edits (stream_id, version, xid, snapshot, last_change, at)
  VALUES (note_stream.stream_id, new_version, pg_current_xact_id(), pg_current_snapshot(),
          pg_sequence_last_value('argus_private.change_id'), clock_timestamp());
  PERFORM argus_private.wake();
END
$$;
