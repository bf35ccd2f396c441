-- Each group of profiles, with its size and the node at its top.
CREATE OR REPLACE VIEW argus_private.group_roots AS
SELECT m.lane, m.part, (g.body #>> '{production,root}')::bigint AS root, m.profiles
FROM (SELECT lane, part, count(*) AS profiles FROM argus_private.members GROUP BY 1, 2) AS m
JOIN argus_private.parts g ON (g.lane, g.kind, g.id) = (m.lane, 'group', m.part);
