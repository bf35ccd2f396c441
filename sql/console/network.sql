-- The running network under one profile, or else under the `most` roots that serve the most profiles.
-- A shared node holds the constants of all its users, so only readers, who see every profile, may call this.
CREATE OR REPLACE FUNCTION argus.network(profile_name text, most integer) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_nestloop = off AS $$
BEGIN
  RETURN (
    WITH uses AS MATERIALIZED (TABLE argus_private.node_uses),
    wanted AS MATERIALIZED (
      SELECT g.lane, g.root, g.part, m.profile, m.args
      FROM argus_private.group_roots g JOIN argus_private.members m ON (m.lane, m.part) = (g.lane, g.part)
      WHERE profile_name IS NULL OR m.profile = (SELECT id FROM argus.profiles WHERE name = profile_name)),
    roots AS MATERIALIZED (SELECT lane, root FROM wanted GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2 LIMIT most),
    groups AS (
      SELECT lane, part, count(*) AS profiles, (array_agg(profile ORDER BY profile))[:20] AS some_ids,
             CASE WHEN count(*) = 1 THEN min(args) END AS args
      FROM wanted JOIN roots USING (lane, root) GROUP BY 1, 2),
    nodes AS (SELECT DISTINCT lane, node FROM uses JOIN roots USING (lane, root))
    SELECT json_build_object(
      'profiles', (SELECT count(*) FROM wanted),
      'groups', ARRAY(
        SELECT json_build_object('production', p.body -> 'production', 'notes', p.body -> 'notes',
                                 'profiles', g.profiles, 'args', g.args,
                                 'names', ARRAY(SELECT name FROM argus.profiles WHERE id = ANY (g.some_ids)))
        FROM groups g JOIN argus_private.parts p ON (p.lane, p.kind, p.id) = (g.lane, 'group', g.part)
        ORDER BY g.profiles DESC, g.part),
      'nodes', ARRAY(
        SELECT p.body FROM nodes n JOIN argus_private.parts p ON (p.lane, p.kind, p.id) = (n.lane, 'node', n.node)),
      'users', (SELECT coalesce(json_object_agg(node, profiles), '{}')
                FROM (SELECT node, sum(profiles) AS profiles FROM uses WHERE node IN (SELECT node FROM nodes)
                      GROUP BY 1) AS u),
      'sizes', (SELECT coalesce(json_object_agg(id,
        json_build_object('rows', pg_stat_get_live_tuples(relation), 'bytes', pg_total_relation_size(relation))), '{}')
                FROM (SELECT id, to_regclass('argus_private.' || (body #>> '{}')) AS relation
                      FROM argus_private.parts WHERE kind = 'table' AND lane IN (SELECT lane FROM roots)) AS t
                      WHERE relation IS NOT NULL)));
END
$$;
