// Registration reads PostgreSQL's parse trees, in which the names that a user chooses stand beside the structure.
import { expect } from 'chai';
import pg from 'pg';
import { useDatabase } from './support/database.js';
import { refusal } from './support/refusal.js';

/** Names that look like parts of a tree, or that end in an escape. */
const CRAFTED = [
  '{ROWMARKCLAUSE',
  '{TABLESAMPLECLAUSE',
  '{SQLVALUEFUNCTION :op 10 }',
  '{FUNCEXPR :funcid 1598 }',
  ':relid 1259 ',
  ':varattno -1',
  ':funcid',
  ':relid',
  ':inh',
  ':constvalue',
  '}',
  '{',
  ') (',
  '({})',
  '<>',
  '[',
  '"',
  '\\',
  '\\\\}',
  'a\\ b\tc\nd\re',
  '1',
  'é}',
];

describe('parse trees', () => {
  const db = useDatabase();
  let serial = 0;

  async function analysisOf(query: string, client?: pg.Client): Promise<Record<string, unknown>> {
    const statement = `
      INSERT INTO argus.profiles (name, query) VALUES ($1, $2)
      RETURNING analysis - '{definition, columns, context}'::text[] AS analysis`;
    const values = [`p${++serial}`, query];
    const rows = client ? (await client.query(statement, values)).rows : await db.sql(statement, values);
    return (rows[0] as { analysis: Record<string, unknown> }).analysis;
  }

  const parse = (tree: string) => db.sql('SELECT * FROM argus_private.parse_node_tree($1)', [tree]);

  beforeEach(async () => {
    await db.install();
    await db.sql(`
      CREATE TABLE t (id int PRIMARY KEY, k int); CREATE TABLE child () INHERITS (t);
      CREATE TABLE secrets (id int, code int);
      CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN 2 * $1`);
  });

  it('are read as nodes with their fields', async () => {
    const tree = String.raw`({A :name :b :b 1 :args ({B :x a\ \}\\} {CONST :n 2 :constvalue 1 [ 7 ]}) :set (b 8 (9))})`;
    expect(await parse(tree)).to.eql([
      { kind: 'B', fields: { ':x': String.raw`a\s\c\b` } },
      { kind: 'CONST', fields: { ':n': '2' } },
      { kind: 'A', fields: { ':name': ':b', ':b': '1', ':args': '{}', ':set': '(b,8,(9))' } },
    ]);
  });

  it('are refused if they are malformed', async () => {
    for (const tree of ['{A :x {B :y 1}', '{A :x 1}}', '{A :x 1 :y}']) await refusal(parse(tree), /./);
  });

  it("are read for all of PostgreSQL's own views, with every relation that pg_depend knows of", async () => {
    const missed = await db.sql(`
      SELECT r.ev_class::regclass, d.refobjid::regclass
      FROM pg_rewrite r JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
      WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid <> r.ev_class AND d.refobjsubid > 0
        AND NOT argus_private.contents_of_tree(r.ev_action::text) -> 'relations' @> to_jsonb(d.refobjid::bigint)`);
    expect(missed).to.eql([]);
    await db.sql('SELECT count(*) FROM pg_rewrite, argus_private.parse_node_tree(ev_action::text)');
  });

  it('are read for a long list of values', async () => {
    const rows = Array.from({ length: 50_000 }, (_, n) => `(${n})`).join();
    expect(await analysisOf(`SELECT n FROM (VALUES ${rows}) v (n)`)).to.include({ opaque: null });
  });

  it('let no name or literal fake or hide anything', async () => {
    const queries = (name: string) => {
      const [alias, literal] = [pg.escapeIdentifier(name), pg.escapeLiteral(name)];
      const from = `t AS ${alias} (${alias})`;
      return [
        `SELECT ${alias}.${alias} FROM ${from} WHERE k::text <> ${literal}`,
        `SELECT twice(k) AS ${alias}, current_date FROM ONLY ${from}`,
        `WITH ${alias} AS (SELECT id AS ${alias} FROM secrets) SELECT * FROM ${alias} JOIN t ON id = ${alias}`,
        `SELECT sum(k) OVER ${alias} AS ${alias}, ctid FROM ${from} WINDOW ${alias} AS ()`,
      ];
    };
    const expected = [];
    for (const query of queries('plain')) expected.push(await analysisOf(query));
    expect(expected.map(({ opaque }) => opaque)).to.eql([null, 'ONLY public.t', null, 'a system column']);
    expect(expected[1]).to.deep.include({ functions: ['public.twice(integer)'], clock: true });
    expect(expected[2].relations).to.have.members(['public.secrets', 'public.t']);

    for (const name of CRAFTED) {
      for (const [i, query] of queries(name).entries()) expect(await analysisOf(query), query).to.eql(expected[i]);
      const alias = pg.escapeIdentifier(name);
      await refusal(analysisOf(`SELECT random() AS ${alias} FROM t AS ${alias}`), /volatile/);
    }
  });

  it('show the rights that a pointless subquery needs, whatever it is named', async () => {
    const role = await db.createRole(`${db.name}_analyst`);
    await db.sql(`
      SELECT argus.grant_analyst('${role}'); GRANT SELECT ON t TO ${role}; GRANT SELECT (id) ON secrets TO ${role};
      REVOKE EXECUTE ON FUNCTION twice FROM PUBLIC`);
    const client = await db.connect(role);
    const pointless = (subquery: string) => analysisOf(`SELECT id FROM t WHERE true OR k IN (${subquery})`, client);

    for (const alias of CRAFTED.map((name) => pg.escapeIdentifier(name))) {
      await pointless(`SELECT id AS ${alias} FROM secrets AS ${alias}`);
      await refusal(pointless(`SELECT code AS ${alias} FROM secrets AS ${alias}`), /permission denied for table/);
      await refusal(pointless(`SELECT twice(k) AS ${alias}`), /permission denied for function/);
    }
    await refusal(pointless('SELECT code FROM secrets TABLESAMPLE SYSTEM (100)'), /permission denied for table/);
  });

  it('show the functions behind a comparison of rows', async () => {
    const admin = await db.connect('postgres');
    await admin.query(`
      CREATE FUNCTION before(int, int) RETURNS boolean VOLATILE LANGUAGE sql RETURN $1 < $2;
      CREATE OPERATOR <<< (leftarg = int, rightarg = int, function = before);
      CREATE OPERATOR CLASS odd FOR TYPE int USING btree AS OPERATOR 1 <<<, FUNCTION 1 btint4cmp(int, int)`);
    await refusal(analysisOf('SELECT id FROM t WHERE (id, k) <<< (1, 2)'), /before.*volatile/);
  });
});
