import { loadXml } from '../../src/documents/index.js';
import { expectFailure, expectOpen } from '../tools/expectations.js';
import { useSharedEngine } from '../tools/fixtures.js';
import { register } from './cases.js';
import { LOOSE_STAYS, NASDAQ, RFID, SIGMOD, STAYS, W_SHAPES } from './samples.js';

const labTime = (others: string) => `
  SELECT badgeID, COUNT(R) AS visits, SUM(R.LAST(L).ts - R.FIRST(L).ts) AS lab_secs,
         LAST(R).LAST(L).ts - FIRST(R).FIRST(L).ts AS span_secs
  FROM rfid PARTITION BY badgeID ORDER BY ts
  AS PATTERN ((R: L+ O*)+ X)
  WHERE L.room = 'Lab' AND O.room ${others} AND X.room = 'Exit' AND SUM(R.LAST(L).ts - R.FIRST(L).ts) > 3600`;
const LAB_TIME = {
  strict: labTime(`NOT IN ('Decontamination', 'Lab', 'Exit')`),
  loose: labTime(`!= 'Decontamination'`),
};

const SECOND_AUTHOR = `
  SELECT Title.token AS articleName
  FROM tokens
  AS PATTERN (OpArt OpTitl Title ClTitl E* OpAuths E* OpAu Pos Author ClAu E* ClAuths ClArt)
  WHERE OpArt = open('article') AND OpTitl = open('title') AND ClTitl = close('title')
    AND isElement(E) AND OpAuths = open('authors') AND OpAu = open('author')
    AND Pos = attribute('position', '01') AND Author.token = 'Author Z'
    AND ClAu = close('author') AND ClAuths = close('authors') AND ClArt = close('article')`;

const wShape = (pattern: (z: string) => string) => `
  SELECT FIRST(Z).FIRST(X).Sym.value AS symbol,
         FIRST(Z).FIRST(X).Date.value AS from_date, LAST(Z).LAST(Y).Date.value AS to_date,
         FIRST(Z).LAST(X).Price1.token AS bottom1, LAST(Z).LAST(X).Price1.token AS bottom2
  FROM Tokens PARTITION BY Z.X.Sym.value
  AS PATTERN ${pattern(
    '(Z: (X: OpSt Sym Date OP Price1 CP OpV Volume ClV ClSt)+ ' +
      '(Y: OpSt Sym Date OP Price2 CP OpV Volume ClV ClSt)+ )^2',
  )}
  WHERE OpSt = open('Stock') AND ClSt = close('Stock') AND OP = open('price') AND CP = close('price')
    AND OpV = open('volume') AND ClV = close('volume') AND INT(Volume.token) >= 100
    AND CAST(Z.X.Price1.token AS numeric) < CAST(Z.PREV(X).Price1.token AS numeric)
    AND CAST(Z.Y.Price2.token AS numeric) > CAST(Z.PREV(Y).Price2.token AS numeric)`;

describe('K*SQL', () => {
  const db = useSharedEngine();
  beforeEach(() => db.sql('CREATE TABLE rfid (badgeID int, ts int, room text, PRIMARY KEY (badgeID, ts))'));
  const read = (rows: unknown[]) =>
    db.sql('INSERT INTO rfid SELECT * FROM json_populate_recordset(NULL::rfid, $1)', [JSON.stringify(rows)]);
  async function load(xml: string) {
    const [{ table }] = await db.sql<{ table: string }>(`SELECT current_schema() || '.tokens' AS table`);
    await loadXml(db.url, [xml], { table });
  }

  for (const [form, stays] of [
    ['strict', STAYS],
    ['loose', LOOSE_STAYS],
  ] as const) {
    it(`lab time, ${form}: row by row, and at once`, async () => {
      const streamed = await register(db, LAB_TIME[form]);
      for (const row of RFID.toSorted((a, b) => Number(a.ts) - Number(b.ts))) await read([row]).then(() => db.sync());
      await expectOpen(db, streamed, stays);
      await expectOpen(db, await register(db, LAB_TIME[form]), stays);
    });

    it(`lab time, ${form}: 60 readings are not split in every way`, async () => {
      await read(
        Array.from({ length: 61 }, (_, i) => ({
          badgeid: 1,
          ts: 10 * i + ((i * i) % 7),
          room: i < 60 ? 'Lab' : 'Exit',
        })),
      );
      await expectOpen(db, await register(db, LAB_TIME[form]), []);
    });
  }

  it('articles by their second author, however the tokens are tested', async () => {
    await load(SIGMOD);
    const byValue = SECOND_AUTHOR.replace(/(\w+) = open\('(\w+)'\)/g, `$1.value = '<$2>'`)
      .replace(/(\w+) = close\('(\w+)'\)/g, `$1.value = '</$2>'`)
      .replace(`Pos = attribute('position', '01')`, `pos.type = 'attr' AND pos.token = 'position' AND pos.value = '01'`)
      .replace('Author.token', 'author.value');
    for (const query of [SECOND_AUTHOR, byValue])
      await expectOpen(db, await register(db, query), [{ articlename: 'Alpha' }, { articlename: 'Gamma' }]);
  });

  it('W shapes, partitioned by a path', async () => {
    await load(NASDAQ);
    for (const query of [wShape((z) => `(${z})`), wShape((z) => z)])
      await expectOpen(db, await register(db, query), W_SHAPES);
  });

  it('ties keep the order of insertion', async () => {
    await db.sql('CREATE TABLE log (k int, v int); INSERT INTO log VALUES (1, 3), (1, 1)');
    const name = await register(db, 'SELECT A.v AS a, B.v AS b, C.v AS c FROM log ORDER BY k AS PATTERN (A B C)');
    await db.sync();
    await db.sql('INSERT INTO log VALUES (1, 2)');
    await expectOpen(db, name, [{ a: 3, b: 1, c: 2 }]);
  });

  it('an empty pass ends a loop, also when it is the one that the loop needs', async () => {
    await db.sql('INSERT INTO t VALUES (1, 1, 1)');
    await expectOpen(db, await register(db, 'SELECT COUNT(G) AS passes FROM t ORDER BY id AS PATTERN (A (G: B*)+)'), [
      { passes: 1 },
    ]);
  });

  for (const [fault, query, cause] of [
    ['a step that is not nested there', 'SELECT G.Other.v AS v FROM t ORDER BY id AS PATTERN ((G: A) Other)', /other/i],
    ['a column with no variable', 'SELECT v FROM t PARTITION BY k ORDER BY id AS PATTERN (A B)', /\bv\b/],
    [
      'PREV of a label with no fixed shape',
      'SELECT PREV(G).A.v AS v FROM t ORDER BY id AS PATTERN ((G: A+) B)',
      /PREV/,
    ],
    [
      'a repeating variable that looks ahead',
      'SELECT B.v FROM t ORDER BY id AS PATTERN (Early+ B) WHERE Early.v < LAST(B).v',
      /early/i,
    ],
  ] as const) {
    it(`refuses ${fault}`, async () => expectFailure(db, await register(db, query), cause));
  }
});
