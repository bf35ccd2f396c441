-- Refuses a silence or noise rule that names no profile of its owner's, since it would do nothing. A pattern may be
-- meant for profiles to come.
CREATE OR REPLACE FUNCTION argus_private.check_quieted() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF strpos(NEW.profile, '*') = 0 AND NOT EXISTS (
    SELECT FROM argus.profiles p WHERE p.name = NEW.profile AND argus_private.may_quiet(NEW.owner, p.owner)) THEN
    RAISE no_data_found USING
      MESSAGE = format('you have no profile named "%s"', NEW.profile),
      HINT = 'Name one of your own profiles, or a pattern such as "fraud_*".';
  END IF;
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER check_quieted BEFORE INSERT OR UPDATE OF profile ON argus.silences
FOR EACH ROW EXECUTE FUNCTION argus_private.check_quieted();
CREATE OR REPLACE TRIGGER check_quieted BEFORE INSERT OR UPDATE OF profile ON argus.noise_rules
FOR EACH ROW EXECUTE FUNCTION argus_private.check_quieted();
