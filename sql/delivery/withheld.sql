-- What a destination has not been sent, and why. A row with an `until` is sent then if its alert is still open; the
-- others are final.
CREATE OR REPLACE VIEW argus.withheld WITH (security_barrier) AS
SELECT destination, alert AS alert_id, profile, owed AS kind, since AS at, reason, due AS until, silence AS silence_id,
       NULL::bigint AS summary_id
FROM argus_private.notices WHERE due IS NOT NULL AND reason IS NOT NULL AND argus_private.may_see(owner)
UNION ALL
SELECT destination, alert_id, profile, kind, (body ->> 'timestamp')::timestamptz, reason, NULL, silence_id, summary_id
FROM argus.deliveries WHERE reason IS NOT NULL AND argus_private.may_see(owner);
