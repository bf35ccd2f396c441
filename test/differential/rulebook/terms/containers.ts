import type { Column, Draft } from '../draft.js';
import type { Domain } from '../schema.js';
import { quote } from '../values.js';

export const ARRAYS: Domain[] = ['texts', 'ints', 'numerics'];
export const NETWORKS: Domain[] = ['inet', 'cidr'];
export const RANGES: Domain[] = ['int4range', 'numrange', 'int', 'numeric', 'time'];

export function arrayTerm(d: Draft, { sql, domain }: Column) {
  const { random, values } = d;
  const element = () => {
    if (domain === 'texts') return quote(d.word());
    return domain === 'ints' ? String(random.between(0, 40)) : values.typed('numeric');
  };
  const array = () => (random.chance(0.5) ? values.typed(domain) : `ARRAY[${d.list(element)}]`);
  return d.choose('array', {
    '&&': () => (random.chance(0.7) ? `${sql} && ${array()}` : `${array()} && ${sql}`),
    '@>': () => `${sql} @> ${random.chance(0.6) ? `ARRAY[${element()}]` : array()}`,
    '<@': () => random.pick([`${sql} <@ ${array()}`, `${array()} <@ ${sql}`, `${array()} @> ${sql}`]),
    '= ANY': () => `${domain === 'ints' && random.chance(0.3) ? `${element()}.0` : element()} = ANY (${sql})`,
    'other ANY or ALL': () => `${element()} ${random.pick(['= ALL', '<> ALL', '<> ANY', '< ANY'])} (${sql})`,
    array_position: () => {
      const sought = random.chance(0.1) ? 'NULL' : element();
      const test = random.pick([
        `array_position(${sql}, ${sought}) ${random.pick(['IS NOT NULL', 'IS NOT NULL', 'IS NULL', '> 1'])}`,
        `coalesce(array_position(${sql}, ${sought}), 0) ${random.pick(['> 0', '= 0'])}`,
        `cardinality(array_positions(${sql}, ${sought})) ${random.pick(['> 0', '< 1'])}`,
      ]);
      return `CASE WHEN array_ndims(${sql}) = 1 THEN ${test} END`;
    },
    element: () => random.pick([`${sql}[1] = ${element()}`, `${sql} = ${array()}`, `cardinality(${sql}) = 0`]),
  });
}

export function networkTerm(d: Draft, { sql }: Column) {
  const { random, values } = d;
  const network = () => (random.chance(0.5) ? d.untyped('cidr') : values.typed(random.pick(['cidr', 'cidr', 'inet'])));
  return d.choose('network', {
    '<<': () => `${sql} ${random.pick(['<<', '<<='])} ${network()}`,
    '>>': () => `${sql} ${random.pick(['>>', '>>='])} ${values.typed(random.pick(NETWORKS))}`,
    'constant first': () => `${network()} ${random.pick(['>>', '>>=', '<<=', '&&'])} ${sql}`,
    '&&': () => `${sql} && ${network()}`,
    ANY: () => `${sql} ${random.pick(['<<', '<<='])} ANY (ARRAY[${d.list(() => values.typed('cidr'))}])`,
    equality: () => `${sql} ${d.comparison()} ${values.typed(random.pick(NETWORKS))}`,
    BETWEEN: () => `${sql} BETWEEN SYMMETRIC ${network()} AND ${values.typed('inet')}`,
    '&& ANY': () => `${sql} && ANY (ARRAY[${d.list(() => values.typed('cidr'))}])`,
  });
}

export function rangeTerm(d: Draft, { sql, domain }: Column) {
  const { random, values } = d;
  if (domain === 'time') {
    const [from, to] = [values.typed('time'), values.typed('time')].sort();
    return `${sql} <@ tstzrange(${from}, ${random.chance(0.2) ? 'NULL' : to}, '${random.pick(['[)', '(]', '[]'])}')`;
  }
  const isWhole = domain === 'int' || domain === 'int4range';
  const range = () => values.typed(isWhole ? 'int4range' : 'numrange');
  if (domain === 'int' || domain === 'numeric') {
    return d.choose('range', {
      'value in a range': () => random.pick([`${sql} <@ ${range()}`, `${range()} @> ${sql}`]),
      'value in a multirange': () => `${sql} <@ ${isWhole ? 'int4' : 'num'}multirange(${range()}, ${range()})`,
    });
  }
  return d.choose('range', {
    'column @> value': () => `${sql} @> ${values.typed(isWhole ? 'int' : 'numeric')}`,
    'an end': () => `${random.pick(['lower', 'upper'])}(${sql}) ${random.pick(['IS NULL', '> 3 IS NOT FALSE'])}`,
    'column && range': () => `${sql} && ${range()}`,
    'column against a range': () => `${sql} ${random.pick(['@>', '@>', '<@', '<@', '=', '-|-', '<<'])} ${range()}`,
  });
}
