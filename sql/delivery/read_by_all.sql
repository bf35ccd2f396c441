-- Every consumer and destination has had the events up to this one. Retention must keep those after it.
CREATE OR REPLACE FUNCTION argus_private.read_by_all() RETURNS bigint
LANGUAGE sql STABLE
RETURN least((SELECT min(position) FROM argus.consumers), (SELECT min(position) FROM argus_private.routes),
             argus.last_seq());
