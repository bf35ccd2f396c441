// Each reader is given generated operands and values. Whatever PostgreSQL matches, the index must offer.
import { expect } from 'chai';
import { readNumbers, readTexts } from '../../rete/index/cells.js';
import { ALWAYS } from '../../rete/index/formula.js';
import type { TermKind } from '../../rete/index/outline.js';
import { PredicateIndex } from '../../rete/index/predicate-index.js';
import { regexNeedles } from '../../rete/index/regex.js';
import { resolve } from '../../rete/index/resolve.js';
import { Database } from '../support/database.js';
import { Random } from '../tools/random.js';

interface Reading {
  readonly kind: TermKind;
  /** In the SQL below, `v` is a value and `o` is an operand, of these types. */
  readonly types: readonly [value: string, operand: string];
  readonly test: string;
  readonly feature: string;
  readonly operand?: string;
  readonly makeValue: (random: Random) => string;
  readonly makeOperand: (random: Random) => string;
}

const [VALUES, OPERANDS] = [200, 400];

const joined = (low: number, high: number, pieces: readonly string[]) => (random: Random) =>
  random.several(low, high, () => random.pick(pieces)).join('');

const LETTERS = [...'aaabbbcABkéÉß😀\u212a'];
const text = joined(0, 7, [...LETTERS, ...LETTERS, ...'%_\\.]-\n 1']);

const ATOMS = String.raw`. \. \\ \w \d \x61 \u0062 \141 \n \cJ [ab] [^a] []a] [a-c] [[:alpha:]] [[.a.]b] [\]a] [é] ]`;
const CONSTRAINTS = String.raw`^ $ \A \Z \m \M \y \Y [[:<:]] (?=a) (?!b) (?<=a) (?<!b) (?#a)`;

function regex(random: Random, depth = 0): string {
  const atom = () => {
    if (depth < 2 && random.chance(0.2)) return `(${random.pick(['', '?:'])}${regex(random, depth + 1)})`;
    return random.pick(random.chance(0.75) ? LETTERS : ATOMS.split(' '));
  };
  const piece = () => {
    if (random.chance(0.1)) return random.pick(CONSTRAINTS.split(' '));
    if (random.chance(0.05)) return random.pick([' ', 'a *', 'a #b\n?', '\\ ', '\\#']);
    return atom() + (random.chance(0.3) ? random.pick(['?', '*', '+', '??', '+?', '{0}', '{0,1}', '{2}', '{1,}']) : '');
  };
  const options =
    depth === 0 && random.chance(0.2) ? random.pick(['(?i)', '(?x)', '(?n)', '(?q)', '***=', '***:']) : '';
  return options + random.several(1, 2, () => random.several(1, 3, piece).join('')).join('|');
}

const LEXEMES = ['a', 'ab', 'abc', 'B', 'é', `it''s`, 'a\\\\b', 'a|b', '(', '!', 'a b'].map((each) => `'${each}'`);

function tsquery(random: Random, depth = 0): string {
  const negation = random.chance(0.2) ? random.pick(['!', '!!']) : '';
  if (depth === 3 || random.chance(0.3)) return negation + random.pick(LEXEMES) + random.pick(['', '', ':*', ':*A']);
  const operator = random.pick(['&', '&', '|', '<->', '<2>']);
  return `${negation}(${tsquery(random, depth + 1)} ${operator} ${tsquery(random, depth + 1)})`;
}

const STRINGS = ['a', 'A', '', 'é', '1.5', 'a"b', 'a\\', '\n', '\u007f', '0', 'NULL', '__proto__', 'a, b'].map((each) =>
  JSON.stringify(each),
);
const SCALARS = [...STRINGS, ...'1 1.0 1.00 -1 -0.5 0 0.99999999999999999999 1e2 100 1e30 true null'.split(' ')];

function json(random: Random, width: number, depth = 0): string {
  if (depth === 2 || random.chance(depth === 0 ? 0.1 : 0.6)) return random.pick(SCALARS);
  const some = (make: () => string) => random.several(1, width, make).join(',');
  const child = () => json(random, width, depth + 1);
  return random.chance(0.4) ? `[${some(child)}]` : `{${some(() => `${random.pick(STRINGS)}: ${child()}`)}}`;
}

function jsonPath(random: Random): string {
  const steps = joined(0, 2, ['.a', '."é"', '.*', '.**', '[*]', '[0]', '.type()', '.keyvalue().key']);
  const wanted = () => random.pick([...STRINGS, '"string"']);
  const test = (root: string) =>
    `${root}${steps(random)} ${random.pick(['==', '==', '!=', 'starts with'])} ${wanted()}`;
  const part = () =>
    random.pick([
      test('$'),
      test('$'),
      `!(${test('$')})`,
      `(${test('$')}) is unknown`,
      `exists ($.* ? (${test('@')}))`,
    ]);
  return random.pick(['', 'strict ']) + random.several(1, 2, part).join(random.pick([' && ', ' || ']));
}

const oneOf = (list: string) => (random: Random) => random.pick(list.split(' '));
const near = (list: string) => (random: Random) =>
  random.pick(['', '-']) + oneOf(list)(random) + random.pick(['', '', '0', '1', '00000000000000000001']);
const numeric = (random: Random) =>
  random.chance(0.1)
    ? oneOf('NaN Infinity -Infinity')(random)
    : near('0. 0.1 0.3 1. 9999.9999 9007199254740993.')(random) + oneOf('e0 e0 e0 e-400 e-305 e-20 e295 e400')(random);
const float = oneOf('NaN Infinity -Infinity 0 -0 5e-324 -5e-324 0.1 0.30000000000000004 0.3 1.7e308 -1.7e308 1e300');
const bigint = oneOf(
  '0 -1 1 4294967296 -4294967297 9007199254740992 9007199254740993 9223372036854775807 -9223372036854775808',
);
const address = oneOf(
  '0.0.0.0 10.0.0.1 10.255.255.255 11.0.0.0 255.255.255.255 :: ::1 ::ffff:10.0.0.1 2001:db8::1 2001:db8::ffff ffff::',
);

const ofText = { types: ['text', 'text'], feature: 'v', makeValue: text } as const;
const like = joined(0, 4, [...LETTERS, ...'%%%%%%%%%__', '\\%', '\\_', '\\\\', '\\a', '\\😀']);
const ofJson = { feature: 'CAST(v AS text)', makeValue: (random: Random) => json(random, 5) };

const READINGS: Record<string, Reading> = {
  LIKE: { ...ofText, kind: 'like', test: 'v LIKE o', makeOperand: like },
  ILIKE: { ...ofText, kind: 'like', test: 'v ILIKE o', feature: 'lower(v)', operand: 'lower(o)', makeOperand: like },
  '~': { ...ofText, kind: 'regex', test: 'v ~ o', makeOperand: regex },
  '~*': { ...ofText, kind: 'regex in any case', test: 'v ~* o', makeOperand: regex },
  'full text': {
    kind: 'tsquery',
    types: ['tsvector', 'tsquery'],
    test: 'v @@ o',
    feature: 'chr(1) || array_to_string(tsvector_to_array(v), chr(1)) || chr(1)',
    makeValue: (random) =>
      random.several(0, 5, () => `${random.pick(LEXEMES)}:${random.between(1, 4)}${random.pick(['', 'A'])}`).join(' '),
    makeOperand: tsquery,
  },
  'JSON @>': {
    ...ofJson,
    kind: 'json',
    types: ['jsonb', 'jsonb'],
    test: 'v @> o',
    feature: 'v',
    makeOperand: (random) => json(random, 1),
  },
  'JSON ?': {
    ...ofJson,
    kind: 'json key',
    types: ['jsonb', 'text'],
    test: 'v ? o',
    makeOperand: (random) => JSON.parse(random.pick(STRINGS)) as string,
  },
  'JSON @@': { ...ofJson, kind: 'json path', types: ['jsonb', 'jsonpath'], test: 'v @@ o', makeOperand: jsonPath },
  'inet <<=': {
    kind: 'network',
    types: ['inet', 'inet'],
    test: 'v <<= o',
    feature: 'v',
    operand: `encode(inet_send(network(o)), 'hex') || ' ' || encode(inet_send(broadcast(o)), 'hex')`,
    makeValue: address,
    makeOperand: (random) => address(random) + oneOf('/0 /8 /31 /32')(random),
  },
};

for (const [type, make] of Object.entries({ numeric, float8: float, bigint })) {
  const operators = { '>': 'above', '>=': 'low', '<': 'below', '<=': 'high', '=': 'equal' } as const;
  for (const [operator, kind] of Object.entries(operators)) {
    // Other numbers are compared by their hashes.
    if (kind === 'equal' && type !== 'bigint') continue;
    const shared = { feature: 'v', makeValue: make, makeOperand: make };
    READINGS[`${type} ${operator}`] = { ...shared, kind, types: [type, type], test: `v ${operator} o` };
  }
}

describe('the readers of the predicate index', () => {
  const db = new Database();
  before(() => db.open());
  after(() => db.close());

  function indexOf(kind: TermKind, sql: string, operands: readonly string[]) {
    const index = new PredicateIndex<number>();
    const feature = { sql, columns: [], isCostly: false };
    const term = { kind, feature: { ...feature, sql: [] }, operand: [], share: 0.001 };
    operands.forEach((operand, i) =>
      index.add(i, resolve(term, { isUtf8: true, feature: () => feature, operand: () => [operand] })),
    );
    return index;
  }

  for (const [title, reading] of Object.entries(READINGS)) {
    it(`offer every row that passes ${title}, and not all the others`, async () => {
      const { kind, types, test, feature, operand = 'o', makeValue, makeOperand } = reading;
      const random = new Random(`${title} ${process.env.ARGUS_TEST_SEED ?? ''}`);
      const distinct = (count: number, make: (random: Random) => string) => [
        ...new Set(random.several(count, count, () => make(random))),
      ];
      const values = [null, ...distinct(VALUES, makeValue)];
      const rows = `(SELECT v, at::int - 1 AS at FROM unnest($1::${types[0]}[]) WITH ORDINALITY AS _ (v, at)) AS rows`;
      const answers = await db.sql<{ operand: string; passing: number[] }>(
        `WITH rows AS MATERIALIZED (SELECT * FROM ${rows})
         SELECT CAST(${operand} AS text) AS operand, ARRAY(SELECT at FROM rows WHERE ${test}) AS passing
         FROM unnest($2::${types[1]}[]) AS o`,
        [values, distinct(OPERANDS, makeOperand)],
      );

      const index = indexOf(
        kind,
        feature,
        answers.map((each) => each.operand),
      );
      for (const each of index.features) {
        const [{ hex }] = await db.sql<{ hex: string }>(
          `SELECT encode(array_send(array_agg(${each.source.sql} ORDER BY at)), 'hex') AS hex FROM ${rows}`,
          [values],
        );
        if (each.isText) each.texts = readTexts(hex);
        else each.numbers = readNumbers(hex);
      }
      // In two parts, since formulas are filed again after each.
      const offered = new Set<string>();
      const half = values.length >> 1;
      index.search(0, half, (key, row) => offered.add(`${key} ${row}`));
      index.search(half, values.length, (key, row) => offered.add(`${key} ${row}`));

      const filed = [...answers.entries()].filter(([key]) => !index.unfiled.has(key));
      const wanted = filed.flatMap(([key, { passing }]) => passing.map((row) => ({ key, row })));
      const missed = wanted.filter(({ key, row }) => !offered.has(`${key} ${row}`));
      expect(missed.slice(0, 5).map(({ key, row }) => [answers[key].operand, values[row]])).to.eql([]);
      expect(wanted.length, 'matches').to.be.above(0);
      expect(offered.size - wanted.length, 'offers in vain').to.be.below((filed.length * values.length) / 2);
    });
  }

  it('give up on brackets that are never closed, without trying every reading of them', () => {
    for (const piece of ['\\ca', '[:a:]\\ca', '[:a:'])
      expect(regexNeedles(`a[${piece.repeat(500)}`, false)).to.eql(ALWAYS);
  });
});
