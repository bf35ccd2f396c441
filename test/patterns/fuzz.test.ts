import { expect } from 'chai';
import { assemble } from '../../patterns/automaton/instructions.js';
import { PatternError, SyntaxFault } from '../../patterns/core/errors.js';
import { translate } from '../../patterns/syntax/translate.js';
import { loadParser } from '../../rete/analysis/syntax.js';
import { Random } from '../tools/random.js';

const AGGREGATES = new Set(['sum', 'count', 'avg', 'min', 'max', 'array_agg']);
const SEEDS = [
  `WITH x AS (SELECT * FROM t) SELECT m.* FROM (SELECT * FROM x) y
   MATCH_RECOGNIZE (PARTITION BY k ORDER BY y.ts DESC NULLS LAST, id
   MEASURES FINAL LAST(u.v, 1) AS a, CLASSIFIER() AS "b", RUNNING SUM(a.v) FILTER (WHERE a.v > 0) AS c, COUNT(u.*) AS d,
     MATCH_NUMBER() AS e
   ALL ROWS PER MATCH OMIT EMPTY MATCHES AFTER MATCH SKIP TO FIRST u
   PATTERN (^ a{2,}? {- b | () -} PERMUTE(c, d+)* $) WITHIN INTERVAL '1 hour' TIMED OUT
   SUBSET u = (a, b) DEFINE a AS PREV(FIRST(a.v, 1), 2) < v /* why */, b AS EXISTS (SELECT FROM u WHERE u.k = b.k)) m
   JOIN t USING (k);`,
  `SELECT FIRST(Z).LAST(X, 1).P.token AS a, COUNT(LAST(Z).X), SUM(Z.X.P.v - Z.FIRST(X).P.v) FROM n
   PARTITION BY k, Z.X.S.value ORDER BY idx
   AS PATTERN ((Z: (X: O S P)+? (E | F){0,3})^2) ALL MATCHES WITHIN 5
   WHERE O = open('s') AND isElement(E) AND S <> attribute('a', 'b') AND INT(Z.PREV(X).P.token) BETWEEN 1 AND 2
     AND CASE WHEN F.v > 0 AND true THEN true END`,
  `SELECT idx FROM tokens AS PATH
     '//a[b/c[@d="1" and not(text()=''x'')] or contains(normalize-space(.//e), "f")][2]` +
    `/following-sibling::*[last()](/next-sibling::g)+/@*' WHERE idx > 0`,
];
const PIECES = SEEDS.map((seed) => seed.match(/\w+\s*|[^]\s*/g)!);
const ODD = [
  '(',
  ')',
  '[',
  '"',
  "'",
  '$$',
  '/*',
  '--',
  '\n',
  '\r\n',
  '\uFEFF',
  '😀',
  '\\',
  ';',
  '99999999999999999999',
  '1.5',
  'select ',
  'constructor',
  '__proto__',
];

function mutate(random: Random): string {
  const pieces = [...random.pick(PIECES)];
  for (let edits = random.between(1, 3); edits > 0; edits--) {
    const inserted = random.several(0, 2, () => random.pick(random.chance(0.15) ? ODD : random.pick(PIECES)));
    pieces.splice(random.between(0, pieces.length), random.between(0, 2), ...inserted);
  }
  return pieces.join('');
}

const compile = (query: string) => translate(query, AGGREGATES).legend.clauses.map(assemble);

describe('the pattern parsers', () => {
  before(loadParser);

  it('accept a damaged query, or refuse it at a place in its text', () => {
    const random = new Random(process.env.ARGUS_TEST_SEED ?? 1);
    const runs = Number(process.env.ARGUS_FUZZ_RUNS ?? 4000);
    SEEDS.forEach(compile);
    let accepted = 0;
    for (let run = 0; run < runs; run++) {
      const query = mutate(random);
      try {
        compile(query);
        accepted++;
      } catch (error) {
        if (!(error instanceof PatternError)) throw new Error(`${query}\n${(error as Error).stack}`);
        if (error instanceof SyntaxFault)
          expect(error.column, query).to.be.within(1, query.split(/\r\n|\r|\n/)[error.line - 1].length + 1);
      }
    }
    expect(accepted).to.be.within(runs / 50, runs / 2);
  });

  const REFUSED: [string, RegExp][] = [
    [`SELECT 1 FROM t MATCH_RECOGNIZE (PATTERN (${'('.repeat(5000)}a${')'.repeat(5000)}))`, /nested more than/],
    [`SELECT 1 FROM t MATCH_RECOGNIZE (PATTERN (${'{-'.repeat(5000)}a${'-}'.repeat(5000)}))`, /nested more than/],
    [`SELECT 1 FROM t AS PATH '//a${'[b'.repeat(5000)}${']'.repeat(5000)}'`, /nested more than/],
    ['SELECT 1 FROM t MATCH_RECOGNIZE (PATTERN (((a{1000}){1000}){1000}))', /written out/],
    ['SELECT 1 FROM t MATCH_RECOGNIZE (PATTERN (((){100000}){100000}))', /written out/],
    [`SELECT 1 FROM t MATCH_RECOGNIZE (PATTERN (PERMUTE(${'a+, '.repeat(15)}b)))`, /written out/],
    ["SELECT 1 FROM t MATCH_RECOGNIZE (\r\n PATTERN (a) DEFINE a AS '😀' = = 1)", /^line 2, column 32: syntax error/],
  ];
  for (const [query, cause] of REFUSED) {
    it(`refuse ${JSON.stringify(query.slice(16, 70))}`, () =>
      void expect(() => compile(query)).to.throw(PatternError, cause));
  }
});
