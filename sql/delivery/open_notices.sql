-- A page of the open alerts that a destination has been told of, for one that forgets them unless they are sent again.
CREATE OR REPLACE FUNCTION argus_private.open_notices(destination_name text, after bigint, max_messages integer)
RETURNS TABLE (alert bigint, body text)
LANGUAGE plpgsql STABLE SET TimeZone = 'UTC' SET enable_seqscan = off SET enable_sort = off AS $$
BEGIN
  RETURN QUERY SELECT n.alert, argus_private.message_body(n, 'raised', n.raised_at)::text FROM argus_private.notices n
  WHERE n.alert > after AND n.destination = destination_name AND n.owed IS DISTINCT FROM 'raised' ORDER BY n.alert
  LIMIT max_messages;
END
$$;
