import type { Random } from '../tools/random.js';
import { type Case, randomCondition, randomPattern } from './generate-pattern.js';
import { CompileError, type Ksql, ksql, placesOf, printKsql, schedule } from './reference-ksql.js';
import { count, isToken, ref, total, type Tree } from './reference-occurrences.js';
import { label, type Pattern, sequence } from './reference-pattern.js';
import { binary, type Expr } from './reference-values.js';

const MODES = [
  undefined,
  undefined,
  'AFTER MATCH SKIP PAST LAST ROW',
  'AFTER MATCH SKIP TO NEXT ROW',
  'ALL MATCHES',
] as const;

function caseOf(query: Ksql): Case {
  return {
    sql: (table) => printKsql(query, table),
    answer: (rows) => ksql(query, rows),
    oneRow: query.mode !== 'ALL MATCHES',
  };
}

function compiles(pattern: Pattern, conjunct: Expr<Tree>) {
  try {
    return Boolean(schedule(pattern, conjunct));
  } catch (error) {
    if (error instanceof CompileError) return false;
    throw error;
  }
}

export function randomKsql(random: Random): Case {
  let names = 0;
  const variable = () => `V${++names}`;
  const labelled = (inner: () => Pattern) => label(`G${++names}`, inner());
  const pattern = randomPattern(random, variable, [
    labelled,
    labelled,
    () => label(`Pair${++names}`, variable(), variable()),
  ]);
  const places = placesOf(pattern);
  const variables = places.filter(({ name }) => name.startsWith('V'));
  type Place = (typeof places)[number];

  const steps = ({ labels, name }: Place) => [...labels.filter(() => random.chance(0.6)), name];
  const picked = (name: string) =>
    random.pick([name, `FIRST(${name})`, `LAST(${name})`, `${random.pick(['FIRST', 'LAST'])}(${name}, 1)`]);
  const plain = (place: Place, column = 'v') => ref(`${steps(place).join('.')}.${column}`);
  const navigated = (column = 'v') => ref(`${steps(random.pick(variables)).map(picked).join('.')}.${column}`);
  const previous = ({ labels, name }: Place) =>
    ref(labels.at(-1)?.startsWith('Pair') ? `PREV(${labels.at(-1)}).${name}.v` : `PREV(${name}).v`);
  const term = () => {
    const place = random.pick(variables);
    if (place.labels.length === 0 || random.chance(0.5)) return plain(place);
    const outer = random.pick(place.labels);
    return binary(ref(`${outer}.LAST(${place.name}).v`), '-', ref(`${outer}.FIRST(${place.name}).w`));
  };
  const aggregated = () =>
    random.chance(0.4)
      ? count(steps(random.pick(places)).join('.'))
      : total(random.pick(['SUM', 'AVG', 'MIN', 'MAX'] as const), term());
  const other = (place: Place) =>
    random.pick([navigated, aggregated, () => previous(place), () => plain(random.pick(variables))])();

  const conjuncts = [
    // An AND could be read as the top level's, parentheses or not, so only OR joins.
    ...variables
      .filter(() => random.chance(0.7))
      .map((place) =>
        randomCondition(
          random,
          () => plain(place, random.pick(['v', 'w'])),
          () => other(place),
          ['OR'],
        ),
      ),
    ...random.several(0, 1, () =>
      binary(
        random.pick([navigated, aggregated, () => total('SUM', term())])(),
        random.pick(['>=', '<=', '>', '<'] as const),
        random.between(2, 6),
      ),
    ),
  ];
  const items = random.several(2, 4, () =>
    random.pick([() => navigated('id'), aggregated, () => other(random.pick(variables))])(),
  );
  return caseOf({
    select: { part: ref('part'), ...Object.fromEntries(items.map((item, i) => [`M${i}`, item])) },
    partitionBy: 'part',
    orderBy: 'ord',
    pattern,
    mode: random.pick(MODES),
    conjuncts: conjuncts.filter((conjunct) => compiles(pattern, conjunct)),
  });
}

/** A pattern over the tokens of `randomDocument`. */
export function randomNestedWords(random: Random): Case {
  const tag = () => random.pick(['a', 'b', 'c']);
  const tests: Record<string, Expr<Tree>[]> = {
    E: [],
    F: [binary(ref('F.token'), random.pick(['=', '<>'] as const), tag())],
    Op: [isToken('Op', 'open', tag())],
    Cl: [isToken('Cl', 'close', tag())],
    Att: [isToken('Att', 'attribute', 'k', random.pick([undefined, '1']))],
    Txt: [binary(ref('Txt.type'), '=', 'text')],
    Tok: [],
  };
  const pattern = sequence(
    random.pick(['Op', 'F', 'E']),
    randomPattern(random, () => random.pick(['E', ...Object.keys(tests)]), [], random.between(1, 2)),
  );
  const used = [...new Set(placesOf(pattern).map(({ name }) => name))];
  return caseOf({
    select: Object.fromEntries(
      used.flatMap((name) => [
        [`first_${name}`, ref(`FIRST(${name}).idx`)],
        [`count_${name}`, count(name)],
      ]),
    ),
    orderBy: 'idx',
    pattern,
    mode: random.pick(MODES),
    elements: used.filter((name) => name === 'E' || name === 'F'),
    conjuncts: used.flatMap((name) => tests[name]),
  });
}
