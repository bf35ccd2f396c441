-- The installer owns these tables, so no policy applies to it. An action without a policy is refused to
-- everyone else, whatever they are granted: nobody else writes alerts or sees the settings.
ALTER TABLE argus.profiles ENABLE ROW LEVEL SECURITY;
ALTER TABLE argus.alerts ENABLE ROW LEVEL SECURITY;
ALTER TABLE argus.alert_events ENABLE ROW LEVEL SECURITY;
ALTER TABLE argus.settings ENABLE ROW LEVEL SECURITY;

DROP POLICY IF EXISTS edit ON argus.profiles;
CREATE POLICY edit ON argus.profiles USING (pg_has_role(owner::oid, 'USAGE'));

DROP POLICY IF EXISTS see ON argus.profiles;
CREATE POLICY see ON argus.profiles FOR SELECT USING (argus_private.may_see(owner));

DROP POLICY IF EXISTS see ON argus.alerts;
CREATE POLICY see ON argus.alerts FOR SELECT USING (argus_private.may_see(owner));

DROP POLICY IF EXISTS see ON argus.alert_events;
CREATE POLICY see ON argus.alert_events FOR SELECT USING (argus_private.may_see(owner));
