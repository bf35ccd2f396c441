-- A profile's life. Only the functions in this folder write a profile's state, and they all take it from here.
--
--   pending  its result is to be computed          active  a worker keeps its result up to date
--   paused   it is switched off                    failed  computing it failed, and is retried
--
-- `state` is NULL for a profile that the engine has not seen before.
CREATE OR REPLACE FUNCTION argus_private.next_state(state text, event text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE event
  -- Edits.
  WHEN 'switched off' THEN 'paused'
  WHEN 'given a new text' THEN 'pending'
  WHEN 'to be checked again' THEN CASE state WHEN 'failed' THEN 'failed' ELSE 'pending' END
  WHEN 'otherwise edited' THEN CASE state WHEN 'paused' THEN 'pending' ELSE state END
  -- The engine's own work.
  WHEN 'computed' THEN 'active'
  WHEN 'not computable' THEN 'failed'
  WHEN 'sent back' THEN CASE state WHEN 'active' THEN 'pending' ELSE state END
END;
