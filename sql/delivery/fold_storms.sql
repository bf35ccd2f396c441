-- Puts a summary in the place of the new messages of each profile that is past its `storm` in a minute.
-- The first summary goes at once. While the storm lasts, the next gathers messages until a minute after the last.
CREATE OR REPLACE FUNCTION argus_private.fold_storms(d argus.destinations, first_made bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  span constant interval := '1 minute';
  sample_size constant integer := 5;
  moment constant timestamptz := clock_timestamp();
  batch record;
  s argus_private.storms;
  gathered jsonb;
BEGIN
  FOR batch IN
    SELECT b.*, l.storm
    FROM (SELECT profile, owner, array_agg(id ORDER BY id) AS ids, count(*) FILTER (WHERE kind = 'raised') AS raised,
                 count(*) FILTER (WHERE kind = 'updated') AS updated,
                 count(*) FILTER (WHERE kind = 'resolved') AS resolved
          FROM (SELECT * FROM argus.deliveries WHERE id >= first_made OFFSET 0) AS made
          WHERE destination = d.name AND state = 'pending' GROUP BY profile, owner) AS b,
      argus_private.noise_limits(d, argus_private.names_of(ARRAY[b.profile]), b.owner) AS l
    WHERE l.storm IS NOT NULL
  LOOP
    INSERT INTO argus_private.storms AS known (destination, profile, owner, since, sent)
    VALUES (d.name, batch.profile, batch.owner, moment, cardinality(batch.ids))
    ON CONFLICT (profile, destination, owner) DO UPDATE SET
      since = CASE WHEN known.since > moment - span THEN known.since ELSE moment END,
      sent = CASE WHEN known.since > moment - span THEN known.sent ELSE 0 END + excluded.sent
    RETURNING * INTO s;
    CONTINUE WHEN s.sent <= batch.storm AND (s.summary_at > moment) IS NOT TRUE;

    gathered := (SELECT body -> 'data' FROM argus.deliveries WHERE id = s.summary AND s.summary_at > moment);
    IF gathered IS NULL THEN
      s.summary_at := greatest(moment, s.summary_at + span);
      INSERT INTO argus.deliveries (destination, kind, profile, owner, body, state, due_at)
      VALUES (d.name, 'summary', batch.profile, batch.owner, '{}', 'pending', s.summary_at) RETURNING id INTO s.summary;
      UPDATE argus_private.storms SET summary = s.summary, summary_at = s.summary_at
      WHERE (profile, destination, owner) = (s.profile, s.destination, s.owner);
      gathered := (SELECT (body -> 'data') - '{id, raised_at, resolved_at, data}'::text[] FROM argus.deliveries
                   WHERE id = batch.ids[1])
                  || '{"raised": 0, "updated": 0, "resolved": 0, "sample": []}';
    END IF;

    UPDATE argus.deliveries
    SET body = jsonb_build_object(
      'type', 'alert.summary', 'timestamp', s.summary_at, 'data', gathered || jsonb_build_object(
      'delivery_id', s.summary,
      'raised', (gathered -> 'raised')::bigint + batch.raised,
      'updated', (gathered -> 'updated')::bigint + batch.updated,
      'resolved', (gathered -> 'resolved')::bigint + batch.resolved,
      'sample', (gathered -> 'sample') || to_jsonb(ARRAY(
        SELECT body FROM argus.deliveries
        WHERE id = ANY (batch.ids[:sample_size - jsonb_array_length(gathered -> 'sample')]) ORDER BY id))))
    WHERE id = s.summary;
    UPDATE argus.deliveries SET state = 'summarized', reason = 'storm', summary_id = s.summary, due_at = NULL
    WHERE id = ANY (batch.ids);
  END LOOP;
END
$$;
