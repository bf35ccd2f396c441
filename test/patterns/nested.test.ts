import { expect } from 'chai';
import { loadXml } from '../../src/documents/index.js';
import { Database } from '../support/database.js';
import { Random } from '../tools/random.js';
import { register, spans } from './cases.js';
import { randomDocument } from './generate-document.js';
import { randomNestedWords } from './generate-ksql.js';
import { randomPath } from './generate-path.js';
import type { Case } from './generate-pattern.js';
import { Judge, observe } from './judge.js';
import { elementEnd } from './reference-ksql.js';
import { type Path, rootOf } from './reference-path.js';
import type { Row } from './reference-values.js';
import { SIGMOD, tokensOf } from './samples.js';

/** `ARGUS_TEST_SEED=2` tries other documents and queries. */
const SEED = process.env.ARGUS_TEST_SEED ?? '1';

/** Large enough for most queries to find something, and small enough for backtracking. */
function sizeable(random: Random): string {
  const xml = randomDocument(random, 3);
  const { length } = tokensOf(xml);
  return length >= 50 && length <= 90 ? xml : sizeable(random);
}

function pathCase(path: Path): Case {
  return {
    sql: (table) => `SELECT * FROM ${table} AS PATH '${path.text}'`,
    answer: (tokens) => path.from([rootOf(tokens)]).map(({ token }) => ({ data: token, identity: [token] })),
    oneRow: true,
  };
}

describe('documents', () => {
  const db = new Database();
  before(() => db.open().then(() => db.start()));
  afterEach(() => db.sql('DELETE FROM argus.profiles; DROP TABLE IF EXISTS tokens'));
  after(() => db.close());
  const load = (xml: string) => loadXml(db.url, [xml], { table: 'tokens' });

  it("the paths' reference agrees with PostgreSQL's xpath()", async function () {
    const hasXml = await db.sql(`SELECT '<a/>'::xml`).catch(() => false);
    if (!hasXml) this.skip();
    const random = new Random(SEED);
    let found = 0;
    for (let i = 0; i < 300; i++) {
      const [xml, path] = [randomDocument(random, 3), randomPath(random, false)];
      const nodes = path.from([rootOf(tokensOf(xml))]).sort((a, b) => Number(a.token.idx) - Number(b.token.idx));
      const [{ texts }] = await db.sql<{ texts: string[] }>('SELECT xpath($1, $2::xml)::text[] AS texts', [
        path.text,
        xml,
      ]);
      const tokens = tokensOf(xml);
      const spelled = nodes.map(({ token }) =>
        tokens
          .slice(Number(token.idx) - 1, elementEnd(tokens, Number(token.idx) - 1) ?? Number(token.idx))
          .map(({ value }) => value),
      );
      const given = texts.map((text) =>
        tokensOf(text.replace(/<(\w)([^>]*)\/>/g, '<$1$2></$1>')).map(({ value }) => value),
      );
      expect(spelled, `${path.text} on ${xml}`).to.eql(given);
      found += Math.sign(nodes.length);
    }
    expect(found).to.be.above(100);
  });

  it('a path finds articles by their second author', async () => {
    await load(SIGMOD);
    const name = await register(
      db,
      `SELECT * FROM tokens AS PATH '//article[authors/author[@position="01" and text()="Author Z"]]/title/text()'`,
    );
    expect(await spans(db, name, 'idx', 'type', 'token', 'value')).to.equal('12-text-Alpha-Alpha 58-text-Gamma-Gamma');
  });

  for (const [title, generate] of Object.entries<(random: Random) => Case>({
    'XPath paths': (random) => pathCase(randomPath(random, false)),
    'paths with next-sibling and Kleene steps': (random) => pathCase(randomPath(random, true)),
    'patterns over nested words': randomNestedWords,
  })) {
    it(`random ${title} agree with the reference as documents arrive and change`, async () => {
      const random = new Random(`${SEED} ${title}`);
      const [first, second] = [sizeable(random), sizeable(random)];
      await load(first);
      const judges = new Map<string, Judge>();
      for (const subject of random.several(25, 25, () => generate(random)))
        judges.set(await register(db, subject.sql('tokens')), new Judge(subject, [], true));
      let found = 0;

      async function check(stage: string) {
        const tokens = await db.sql<Row>('SELECT idx::int, type, token, value FROM tokens ORDER BY idx');
        const observed = await observe(db);
        const failures = [...judges].flatMap(([name, judge]) => {
          judge.follow(tokens);
          const problem = judge.verdict(observed.get(name)!);
          found += Math.sign(observed.get(name)!.alerts.length);
          return problem ? [`${judge.subject.sql('tokens')}\n${problem}`] : [];
        });
        if (failures.length > 0)
          expect.fail([`seed ${SEED}, ${stage}, on ${first} and ${second}`, ...failures].join('\n\n'));
        return tokens;
      }

      const { length } = await check('after the first document');
      // In three parts, so that the engine must resume inside open elements.
      const arriving = tokensOf(second, length + 1);
      for (const part of [arriving.splice(0, arriving.length / 3), arriving.splice(0, arriving.length / 2), arriving]) {
        await db.sql('INSERT INTO tokens SELECT * FROM json_populate_recordset(NULL::tokens, $1)', [
          JSON.stringify(part),
        ]);
        await db.sync();
      }
      const tokens = await check('after the second');
      await db.sql(`UPDATE tokens SET value = '1' WHERE type = 'attr' AND idx % 3 = 0`);
      await check("with every third idx, if an attribute, set to '1'");
      const at = tokens.indexOf(random.pick(tokens.slice(1, length).filter(({ type }) => type === 'open')));
      await db.sql('DELETE FROM tokens WHERE idx BETWEEN $1 AND $2', [at + 1, elementEnd(tokens, at)]);
      await check(`and then without the element at idx ${at + 1}`);
      expect(found).to.be.above(judges.size);
    });
  }
});
