// A rule book like one that a team builds up over years: selective rules, hardly two of one shape.
import type { Book } from './book.js';
import { anyOf, Draws } from './draws.js';
import { commonTerms, exception, rareTerm } from './terms.js';

export function columns({ shuffled, below }: Draws): string {
  const others = shuffled(['p.amount', 'p.merchant', 'p.card', 'p.at', 'p.ip', 'p.email']);
  return ['p.id', ...others.slice(0, below(4))].join(', ');
}

function filter(draws: Draws): string {
  const { some, shuffled } = draws;
  const branch = (): string[] =>
    shuffled([
      anyOf(some(1, 4, () => rareTerm(draws))),
      ...commonTerms(draws, 0, 2),
      ...some(0, 1, () => exception(draws)),
    ]);
  return `SELECT ${columns(draws)} FROM payments p WHERE ${anyOf(some(1, 3, () => `(${branch().join(' AND ')})`))}`;
}

function common(draws: Draws): string {
  return `SELECT ${columns(draws)} FROM payments p WHERE ${commonTerms(draws, 5, 6).join(' AND ')}`;
}

function join(draws: Draws): string {
  const { below, pick, shuffled } = draws;
  const select = `SELECT ${columns(draws)}, c.segment FROM payments p JOIN customers c ON c.id = p.customer`;
  const terms = shuffled([
    pick([
      `c.risk > ${90 + below(9)}`,
      `c.opened > date '2026-01-01' - ${30 + below(90)}`,
      `c.segment = 'charity' AND c.risk > ${60 + below(30)}`,
    ]),
    pick(['c.country <> p.country', `p.amount > c.risk * ${1 + below(3)}`, 'true']),
    ...commonTerms(draws, 3, 4),
  ]);
  return `${select} WHERE ${terms.join(' AND ')}`;
}

function velocity(draws: Draws): string {
  const { below, pick } = draws;
  const key = pick(['p.customer', 'p.card', 'p.ip']);
  const having = pick([
    `count(*) >= ${8 + below(8)}`,
    `count(*) >= ${6 + below(4)} AND sum(p.amount) > ${500 + below(2000)}`,
    `count(DISTINCT p.mcc) > ${7 + below(5)}`,
  ]);
  const select = `SELECT ${key}, date_trunc('hour', p.at AT TIME ZONE 'UTC') AS hour, count(*) AS n FROM payments p`;
  return `${select} WHERE ${commonTerms(draws, 1, 2).join(' AND ')} GROUP BY 1, 2 HAVING ${having}`;
}

const WRITERS = { common, join, velocity, filter };
const FIRST_OF_TEN = ['common', 'join', 'velocity'] as const;

export const kindOf = (n: number): keyof typeof WRITERS => FIRST_OF_TEN.at(n % 10) ?? 'filter';

export const PAYMENTS: Book = {
  schema: new URL('schema.sql', import.meta.url),
  table: 'payments',
  updated: ['status', 'amount', 'descriptor', 'details'],
  history: (rows, seed) => `
    INSERT INTO customers SELECT * FROM make_customers(${seed});
    INSERT INTO payments ${PAYMENTS.rows(1, rows, seed)}`,
  rows: (first, last, seed) => `SELECT * FROM make_payments(${first}, ${last}, ${seed})`,
  rules(count, seed) {
    const draws = new Draws(seed);
    return Array.from({ length: count }, (_, n) => {
      const kind = kindOf(n);
      return { name: `${kind}_${n}`, kind, query: WRITERS[kind](draws) };
    });
  },
};
