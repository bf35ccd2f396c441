-- Makes sure of capture on some tables, and keeps them from being released until the transaction ends.
CREATE OR REPLACE FUNCTION argus_private.hold_sources(relations regclass[], omit text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  -- The sources are locked first, or one could be released while its capture is being examined.
  PERFORM FROM argus_private.sources WHERE relation = ANY (relations) FOR KEY SHARE;
  -- A source that is released between the two statements is simply made again.
  LOOP
    PERFORM argus_private.capture_all(relations, omit);
    EXIT WHEN relations <@ ARRAY(
      SELECT relation FROM argus_private.sources WHERE relation = ANY (relations) FOR KEY SHARE);
  END LOOP;
END
$$;
