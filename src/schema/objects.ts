import type pg from 'pg';

/** A schema, relation or routine that belongs to, or lies in, one of Argus's schemas. */
export interface SchemaObject {
  /** As GRANT spells it, such as `TABLE argus.alerts`. */
  name: string;
  /** Quoted names of the roles, its owner aside, that hold a right on it. */
  grantees: string[];
}

export async function listObjects(client: pg.Client): Promise<SchemaObject[]> {
  const { rows } = await client.query<SchemaObject>(`
    WITH schemas AS (SELECT * FROM pg_namespace WHERE nspname IN ('argus', 'argus_private', 'argus_streams')),
    objects (name, owner, acl) AS (
      SELECT 'SCHEMA ' || oid::regnamespace, nspowner, nspacl FROM schemas
      UNION ALL
      SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass, relowner, relacl
      FROM pg_class WHERE relnamespace IN (SELECT oid FROM schemas WHERE nspname <> 'argus_streams')
        AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
      UNION ALL
      SELECT 'ROUTINE ' || oid::regprocedure, proowner, coalesce(proacl, acldefault('f', proowner))
      FROM pg_proc WHERE pronamespace IN (SELECT oid FROM schemas))
    SELECT name, ARRAY(SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
                       FROM aclexplode(acl) WHERE grantee <> owner) AS grantees
    FROM objects`);
  return rows;
}

/** Takes back what PostgreSQL's defaults, and the installer's default privileges, gave away. */
export async function makePrivate(client: pg.Client, objects: SchemaObject[]): Promise<void> {
  const shared = objects.filter(({ grantees }) => grantees.length > 0);
  await client.query(
    shared.map(({ name, grantees }) => `REVOKE ALL ON ${name} FROM ${grantees.join(', ')};`).join('\n'),
  );
}
