import type { Random } from '../tools/random.js';
import { type Case, randomCondition, randomPattern } from './generate-pattern.js';
import { aggregate, classifier, column, matchNumber, type Navigation, type Scope } from './reference-navigation.js';
import { exclude, type Pattern, permute, printPattern, sequence, variablesOf } from './reference-pattern.js';
import { printRecognize, type Recognize, recognize } from './reference-recognize.js';
import { AGGREGATES, binary, logical } from './reference-values.js';

export function randomRecognize(random: Random): Case {
  const maybe = <T>(probability: number, make: () => T) => (random.chance(probability) ? make() : undefined);
  const allRows = maybe(0.4, () =>
    random.pick(['', 'SHOW EMPTY MATCHES', 'OMIT EMPTY MATCHES', 'WITH UNMATCHED ROWS'] as const),
  );
  const variable = () => random.pick(['A', 'B', 'C', 'D']);
  const body = randomPattern(random, variable, [
    (inner) => permute(inner(), ...random.several(1, 2, variable)),
    (inner) => (allRows === 'WITH UNMATCHED ROWS' ? inner() : exclude(inner())),
  ]);
  const anchor = (kind: '^' | '$'): Pattern[] => (random.chance(0.07) ? [{ kind }] : []);
  // Most skips to a variable get one that must match, and not first, so that they do not simply fail.
  const target = maybe(0.2, () => (random.chance(0.8) ? 'Z' : random.pick(variablesOf(body))));
  const pattern = sequence(...anchor('^'), ...(target === 'Z' ? [variable(), body, 'Z'] : [body]), ...anchor('$'));
  const variables = variablesOf(pattern);
  const subsets = maybe(0.3, () => ({ U: random.shuffle(variables).slice(0, 2) }));

  const scope = (inMeasures: boolean): Scope => ({
    of: maybe(0.75, () => random.pick([...variables, ...Object.keys(subsets ?? {})])),
    semantics: maybe(0.3, () => (inMeasures && random.chance(0.7) ? 'FINAL' : 'RUNNING')),
  });
  const logicalStep = (inMeasures: boolean): Navigation => ({
    ...scope(inMeasures),
    end: random.pick(['FIRST', 'LAST'] as const),
    offset: maybe(0.3, () => random.between(0, 2)),
  });
  const shift = () => random.pick([-1, -1, -1, -2, 0, 1, 1, 2]);
  const number = (inMeasures: boolean) =>
    random.pick([
      () => column('v', { shift: shift() }),
      () => column('v', { of: scope(inMeasures).of, shift: maybe(0.5, shift) }),
      () => column('v', { ...logicalStep(inMeasures), shift: maybe(0.3, shift) }),
      () => aggregate(random.pick(AGGREGATES), 'v', scope(inMeasures)),
      () => (random.chance(0.2) ? matchNumber : aggregate('COUNT', '*', scope(inMeasures))),
    ])();
  const condition = (name: string) => {
    const test = randomCondition(
      random,
      () => column(random.pick(['v', 'v', 'w']), { of: maybe(0.5, () => name) }),
      () => number(false),
      ['AND', 'OR'],
    );
    if (random.chance(0.08))
      return binary(
        aggregate('SUM', 'v', scope(false)),
        random.pick(['<', '<=', '>', '>='] as const),
        random.between(3, 9),
      );
    return random.chance(0.05)
      ? logical(test, 'OR', binary(classifier({ end: 'LAST', offset: 1 }), '=', variable()))
      : test;
  };
  const measure = () =>
    random.pick([
      () => number(true),
      () => number(true),
      () => number(true),
      () => matchNumber,
      () => classifier(maybe(0.3, () => logicalStep(true))),
    ])();

  const query: Recognize = {
    partitionBy: maybe(0.92, () => 'part'),
    orderBy: 'ord',
    measures: {
      First_Id: column('id', { end: 'FIRST' }),
      last_id: column('id'),
      ...Object.fromEntries(random.several(1, 3, measure).map((item, i) => [`m${i}`, item])),
    },
    allRows,
    skip: target
      ? { to: random.pick(['', 'FIRST', 'LAST'] as const), of: target }
      : random.pick([undefined, 'PAST LAST ROW', 'TO NEXT ROW'] as const),
    pattern,
    within: maybe(0.4, () => random.between(0, 40)),
    subsets,
    define: Object.fromEntries(
      variables.filter((_, i) => i === 0 || random.chance(0.85)).map((name) => [name, condition(name)]),
    ),
  };
  const isAnchored = printPattern(pattern).includes('$');
  if (query.within !== undefined && !isAnchored && allRows !== 'WITH UNMATCHED ROWS')
    query.timedOut = maybe(0.5, () => random.pick(['by row', 'long ago', 'far ahead'] as const));
  return {
    sql: (table) => printRecognize(query, table),
    answer: (rows) => recognize(query, rows),
    oneRow: allRows === undefined,
  };
}
