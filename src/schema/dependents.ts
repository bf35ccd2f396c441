import type pg from 'pg';
import { listObjects } from './objects.js';

/** Describes each of the users' own objects that would go with Argus's schemas. */
export async function findDependents(client: pg.Client, schemas: string[]): Promise<string[]> {
  const [{ objects }] = (await client.query<{ objects: string[] }>('SELECT objects FROM argus_private.installation'))
    .rows;
  // A role named argus has that schema first on its search path, so its own tables land there.
  const lodgers = (await listObjects(client))
    .map(({ name }) => name)
    .filter((name) => /^\w+ argus\./.test(name) && !objects.includes(name));

  const { rows } = await client.query<{ name: string }>(
    `WITH RECURSIVE members AS (
       SELECT classid, objid, refobjid FROM pg_depend
       WHERE refclassid = 'pg_namespace'::regclass AND refobjid = ANY ($1::regnamespace[])),
     ours (classid, objid) AS (
       SELECT classid, objid FROM members
       UNION
       SELECT d.classid, d.objid FROM ours JOIN pg_depend d ON (d.refclassid, d.refobjid) = (ours.classid, ours.objid)
       WHERE d.deptype IN ('a', 'i')),
     triggers AS (
       SELECT oid, ('pg_proc'::regclass::oid, tgfoid) IN (SELECT * FROM ours) AS calls_ours
       FROM pg_trigger WHERE NOT tgisinternal),
     theirs (classid, objid) AS (
       SELECT d.classid, d.objid FROM ours JOIN pg_depend d ON (d.refclassid, d.refobjid) = (ours.classid, ours.objid)
       WHERE d.deptype = 'n' AND (d.classid, d.objid) NOT IN (SELECT * FROM ours)
         AND NOT (d.classid = 'pg_trigger'::regclass AND d.objid IN (SELECT oid FROM triggers WHERE calls_ours))
       UNION
       SELECT classid, objid FROM ours
       WHERE classid = 'pg_trigger'::regclass AND objid IN (SELECT oid FROM triggers WHERE NOT calls_ours)
       UNION
       SELECT classid, objid FROM members
       WHERE refobjid = to_regnamespace('argus')
         AND classid NOT IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_default_acl'::regclass))
     SELECT DISTINCT coalesce(pg_describe_object('pg_class'::regclass, r.ev_class, 0),
                              pg_describe_object(classid, objid, 0)) AS name
     FROM theirs LEFT JOIN pg_rewrite r ON classid = 'pg_rewrite'::regclass AND r.oid = objid
       AND r.rulename = '_RETURN'`,
    [schemas],
  );
  return [
    ...lodgers.map((name) => name.replace(/^\w+/, (kind) => kind.toLowerCase())),
    ...rows.map(({ name }) => name),
  ].sort();
}
