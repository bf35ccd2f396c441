-- A feed that is built in pieces stores its partitions before it exists. They go if the build ends without it.
CREATE OR REPLACE FUNCTION argus_private.drop_unbuilt_feed() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM argus_private.feeds WHERE id = OLD.feed) THEN
    PERFORM argus_private.drop_feeds(ARRAY[OLD.feed]);
  END IF;
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER drop_unbuilt_feed AFTER DELETE ON argus_private.builds
FOR EACH ROW WHEN (OLD.feed IS NOT NULL) EXECUTE FUNCTION argus_private.drop_unbuilt_feed();
