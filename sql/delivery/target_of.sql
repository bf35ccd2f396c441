-- The settings that are needed to send to a destination.
CREATE OR REPLACE FUNCTION argus_private.target_of(d argus.destinations) RETURNS json
LANGUAGE sql STABLE
RETURN json_build_object(
  'kind', d.kind, 'url', d.url, 'secret', d.secret, 'headers', d.headers, 'concurrency', d.concurrency,
  'labels', jsonb_build_object('database', current_database()) || d.labels,
  'timeoutMs', ceil(1000 * extract(epoch FROM d.timeout)), 'resendMs', ceil(1000 * extract(epoch FROM d.resend)));
