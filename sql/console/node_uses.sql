-- A row for each node under each root, with the number of profiles on that root.
CREATE OR REPLACE VIEW argus_private.node_uses AS
WITH RECURSIVE edges AS MATERIALIZED (
  SELECT lane, id AS node, input::bigint FROM argus_private.parts, json_array_elements_text(body -> 'inputs') AS input
  WHERE kind = 'node'),
uses AS (
  SELECT lane, root, root AS node, sum(profiles)::bigint AS profiles FROM argus_private.group_roots GROUP BY 1, 2
  UNION
  SELECT u.lane, u.root, e.input, u.profiles FROM uses u JOIN edges e USING (lane, node))
TABLE uses;
