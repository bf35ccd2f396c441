-- The strictest limits among a destination's own settings and the noise rules that apply to a profile.
CREATE OR REPLACE FUNCTION argus_private.noise_limits(
  d argus.destinations, names text[], profile_owner regrole, OUT hold interval, OUT cooldown interval,
  OUT storm integer)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  -- In seconds, since the months and days of an interval can each be out of a timestamp's range while their sum is
  -- small.
  SELECT make_interval(secs => extract(epoch FROM greatest(d.hold, max(r.hold)))),
         make_interval(secs => extract(epoch FROM greatest(d.cooldown, max(r.cooldown)))),
         CASE WHEN d.kind <> 'alertmanager' THEN least(d.storm, min(r.storm)) END
  INTO hold, cooldown, storm
  FROM argus.noise_rules r
  WHERE argus_private.covers(r.profile, names) AND argus_private.may_quiet(r.owner, profile_owner);
END
$$;
