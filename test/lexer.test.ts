// Both tokenizers against PostgreSQL's own scanner, and statements that a wrong one misreads.
import { expect } from 'chai';
import { scanSync } from 'libpg-query';
import { tokenize } from '../lexer/tokens.js';
import { loadParser } from '../rete/analysis/syntax.js';
import { append, lettered, register, spans } from './patterns/cases.js';
import { useStreams } from './streams/support.js';
import { expectFailure } from './tools/expectations.js';
import { TABLES } from './tools/fixtures.js';
import { Random } from './tools/random.js';

const PIECES = [
  ...String.raw`' ' ' '' " "" E' e' \ \' $ $$ $a$ $A$ $é$ $1 /* /* */ */ -- - + * / < = > ? | @ : :: := . .. ,`.split(
    ' ',
  ),
  ...`( ) [ ; a Ab e x' b' u&' U&" é 日 _ a$ 1 2.5 1e3 0x1F 1_000 from`.split(' '),
  ...[' ', ' ', ' ', ' ', '\n', '\n', '\r', '\t', "'\n'"],
];

interface Sample {
  text: string;
  tokens: { written: string; from: number }[];
}

/** Random texts that the scanner accepts, with its tokens. */
function samples(count: number) {
  const random = new Random(1);
  const found: Sample[] = [];
  while (found.length < count) {
    const text = Array.from({ length: 2 + (found.length % 14) }, () => random.pick(PIECES)).join('');
    const bytes = Buffer.from(text);
    try {
      const tokens = scanSync(text).tokens.map(({ start, end }) => ({
        written: bytes.toString('utf8', start, end),
        from: bytes.toString('utf8', 0, start).length,
      }));
      found.push({ text, tokens: tokens.filter(({ written }) => !/^(--|\/\*)/.test(written)) });
    } catch {
      continue;
    }
  }
  return found;
}

describe('tokens', () => {
  const db = useStreams();
  before(async () => {
    await loadParser();
    await db.sql(TABLES);
  });

  it("in TypeScript are those of PostgreSQL's scanner", () => {
    for (const { text, tokens } of samples(2500)) {
      const ours = tokenize(text).map(({ from, to }) => ({ written: text.slice(from, to), from }));
      expect(ours, JSON.stringify(text)).to.eql(tokens);
    }
  });

  it('in SQL have the same names, strings and comments', async () => {
    const all = samples(1500);
    const rows = await db.sql<{ tokens: [string, number, number][] | null }>(
      `SELECT (SELECT json_agg(json_build_array(token, first, last)) FROM argus_private.scan_sql(text)) AS tokens
       FROM unnest($1::text[]) AS text`,
      [all.map(({ text }) => text)],
    );
    // For each character: its token's kind, with a capital where a word or a quoted name starts.
    const chart = (text: string, spans: [kind: string, from: number, to: number][]) => {
      const marks = Array<string>(text.length).fill(' ');
      for (const [kind, from, to] of spans) {
        marks.fill(kind, from, to);
        if ('wq'.includes(kind)) marks[from] = kind.toUpperCase();
      }
      return marks.join('');
    };
    const kindOf = (token: string) =>
      token.endsWith("'") ? 's' : token.startsWith('"') ? 'q' : /^[\p{L}_]/u.test(token) ? 'w' : '.';
    for (const [i, { text, tokens }] of all.entries()) {
      // These come in parts.
      if (/[xbu]&?['"]|\d\.?[\p{L}_]/iu.test(text)) continue;
      const theirs = tokens.map(({ written, from }): [string, number, number] => [
        /^\$.*\$$/s.test(written) ? 's' : kindOf(written),
        from,
        from + written.length,
      ]);
      const ours = (rows[i].tokens ?? []).map(([token, first, last]): [string, number, number] => [
        kindOf(token),
        first - 1,
        last,
      ]);
      // A string that goes on after a line break is two strings here, with no token between them.
      const pieces = chart(text, ours).replace(/s +(?=s)/g, (run) => 's'.repeat(run.length));
      expect(pieces, JSON.stringify(text)).to.equal(
        chart(text, theirs).replace(/s +(?=s)/g, (run) => 's'.repeat(run.length)),
      );
    }
  });

  it('in SQL take time in proportion to the text', async () => {
    const started = Date.now();
    const [{ count }] = await db.sql(
      `SELECT cardinality(argus_private.tokens_of(repeat('é /* /* */ */ $a$ $$ $a$ ', 8000))) AS count`,
    );
    expect(count).to.equal(16_000);
    expect(Date.now() - started).to.be.below(5000);
  });

  it('show the table of a stream and of a pattern, past nested comments and dollar quotes', async () => {
    const noise = `/* a /* b */ ' FROM u */ $q$ ' FROM u $$ $q$ AS note,`;
    await db.stream('noisy', `SELECT ${noise} id FROM t`);
    const name = await register(db, lettered('(A B)').replace('*', `${noise} *`));
    await append(db, 'ab');
    expect(await db.output('noisy', 'note, id')).to.eql(await db.printed(`SELECT ${noise} id FROM t ORDER BY id`));
    expect(await spans(db, name)).to.equal('1-2');
  });

  it('let argus.execute pass comments and strings anywhere', async () => {
    await db.execute('/* a /* b */ c */ CREATE /* d */ MODEL INSTANCE /* e */ bayes AS naive_bayes; -- f');
    await db.execute(`RUN bayes . learn WITH t (v, /* ) */ (((k || $$)$$)))) AS learnt /* ' */;`);
    expect((await db.sql('SELECT query FROM argus.streams'))[0].query).to.equal(
      'SELECT *, bayes.learn(v, /* ) */ (((k || $$)$$)))) OVER () FROM t',
    );
    await db.execute('DROP /* /* */ */ RUN learnt');
    expect(await db.sql('SELECT FROM argus.streams')).to.be.empty;
  });

  it('reach argus.execute for an analyst, who cannot name what is private', async () => {
    const analyst = await db.createRole(`${db.name}_analyst`);
    await db.sql(`SELECT argus.grant_analyst('${analyst}'); GRANT SELECT ON t TO ${analyst}`);
    const client = await db.connect(analyst);
    for (const statement of ['CREATE MODEL INSTANCE hers AS naive_bayes', 'RUN hers.learn WITH t (v, k)'])
      await client.query('CALL argus.execute($1)', [statement]);
    expect(await db.sql('SELECT name, owner FROM argus.streams')).to.eql([{ name: 'hers_learn', owner: analyst }]);
  });

  it('take a $ that touches a variable for the anchor, unless DEFINE has it in a name', async () => {
    await db.sql('DELETE FROM t');
    await append(db, 'abab');
    for (const pattern of ['(A B$)', '(A other$)', '(C$|A B$$)', '(A B$ C?)'])
      expect(await spans(db, await register(db, lettered(pattern))), pattern).to.equal('3-4');
    const named = lettered('(A b$)').replace('DEFINE', 'DEFINE b$ AS v = 2,');
    expect(await spans(db, await register(db, named))).to.equal('1-2 3-4');
    expect(
      await spans(
        db,
        await register(
          db,
          named.replace('b$)', () => 'b$$)'),
        ),
      ),
    ).to.equal('3-4');
  });

  it('fail only the pattern whose quote is never closed', async () => {
    await expectFailure(db, await register(db, `${lettered('(A)')} WHERE $x$ = 1`), /never closed; end it with \$x\$/);
  });
});
