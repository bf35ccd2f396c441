// The payment book's rules, drawn from the same seed, with every term, tree and query written in some other way.
import type { Book } from './book.js';
import { Draws } from './draws.js';
import { columns, kindOf, PAYMENTS } from './payments.js';
import { commonTerms, exception, rareTerm, type Say } from './respelled-terms.js';

/** The scores of some terms, added up. */
function score(say: Say, terms: string[]): string {
  return say([
    `(${terms.map((term) => `CASE WHEN ${term} THEN 1 ELSE 0 END`).join(' + ')})`,
    `(${terms.map((term) => `((${term}) IS TRUE)::int`).join(' + ')})`,
    `num_nonnulls(${terms.map((term) => `CASE WHEN ${term} THEN 1 END`).join(', ')})`,
  ]);
}

function holds(say: Say, condition: string): string {
  return say([
    ...Array<string>(5).fill(`(${condition})`),
    `((${condition}) IS TRUE)`,
    `((${condition}) = true)`,
    `coalesce(${condition}, false)`,
    `(coalesce(${condition}, false) IS NOT FALSE)`,
    `(CASE WHEN ${condition} THEN 'yes' ELSE 'no' END = 'yes')`,
  ]);
}

function allOf(say: Say, terms: string[]): string {
  const [first, ...rest] = terms;
  const forms = [
    ...Array<string>(3).fill(terms.join(' AND ')),
    `NOT (NOT (${terms.join(') OR NOT (')}))`,
    `CASE WHEN ${first} THEN ${rest.join(' AND ')} ELSE false END`,
    `${score(say, terms)} ${say(['=', '>='])} ${terms.length}`,
  ];
  return holds(say, rest.length === 0 ? first : say(forms));
}

function anyOf(say: Say, terms: string[]): string {
  const forms = [
    ...Array<string>(3).fill(terms.join(' OR ')),
    `NOT (NOT (${terms.join(') AND NOT (')}))`,
    `CASE ${terms.map((term) => `WHEN ${term} THEN true`).join(' ')} ELSE false END`,
    `${score(say, terms)} ${say(['> 0', '>= 1'])}`,
  ];
  return holds(say, terms.length === 1 ? terms[0] : say(forms));
}

/** The payments that pass any of some conditions. `recent_payments` is a view of them all. */
function paymentsWhere(say: Say, shown: string, branches: string[]): string {
  const condition = anyOf(say, branches);
  const select = (where: string): string => `SELECT ${shown} FROM payments p WHERE ${where}`;
  return say([
    `${select(condition)} ORDER BY p.at DESC`,
    `SELECT DISTINCT ${shown} FROM payments p WHERE ${condition}`,
    `SELECT ${shown} FROM recent_payments p WHERE ${condition}`,
    `WITH hits AS (SELECT * FROM payments p WHERE ${condition}) SELECT ${shown} FROM hits p`,
    `SELECT ${shown} FROM (SELECT p.*, ${condition} AS is_hit FROM payments p) p WHERE is_hit`,
    branches.map(select).join(' UNION '),
    branches.map(select).join(' UNION ALL '),
  ]);
}

function filter(draws: Draws, say: Say): string {
  const { some, shuffled } = draws;
  const rare = (): string[] => some(1, 4, () => rareTerm(draws, say));
  const others = (): string[] => [...commonTerms(draws, say, 0, 2), ...some(0, 1, () => exception(draws, say))];
  const branch = (): string => allOf(say, shuffled([anyOf(say, rare()), ...others()]));
  return paymentsWhere(say, columns(draws), some(1, 3, branch));
}

function common(draws: Draws, say: Say): string {
  return paymentsWhere(say, columns(draws), [allOf(say, commonTerms(draws, say, 5, 6))]);
}

function join(draws: Draws, say: Say): string {
  const { below, pick, shuffled } = draws;
  const shown = columns(draws);
  const ofCustomer = [
    pick([
      `${90 + below(9)} < c.risk`,
      `c.opened > date '2026-01-01' - ${30 + below(90)}`,
      `c.segment = 'charity' AND c.risk > ${60 + below(30)}`,
    ]),
    pick(['p.country != c.country', `c.risk * ${1 + below(3)} < p.amount`, 'true']),
  ].join(' AND ');
  const terms = shuffled(['', '', ...commonTerms(draws, say, 3, 4)]).filter(Boolean);
  const ofPayment = allOf(say, terms);
  const [on, where] = [say(['c.id = p.customer', 'p.customer = c.id']), `${ofPayment} AND ${ofCustomer}`];
  const joined = (from: string): string => `SELECT ${shown}, c.segment FROM ${from} WHERE ${where}`;
  const alone = (test: string): string => `SELECT ${shown} FROM payments p WHERE ${ofPayment} AND ${test}`;
  const lookUps = (sql: string): string => sql.replace(/\bc\.\w+/g, `(SELECT $& FROM customers c WHERE ${on})`);
  return say([
    `${joined('payments p, customers c')} AND ${on}`,
    joined(`customers c JOIN payments p ON ${on}`),
    joined('payments p JOIN customers c (customer) USING (customer)'),
    joined(`payments p LEFT JOIN customers c ON ${on}`),
    joined(`payments p, LATERAL (SELECT * FROM customers c WHERE ${on}) c`),
    joined(`payments p LEFT JOIN LATERAL (SELECT * FROM customers c WHERE ${on} LIMIT 1) c ON true`),
    `SELECT ${shown}, c.segment FROM payments p JOIN customers c ON ${on} AND ${where}`,
    alone(`EXISTS (SELECT 1 FROM customers c WHERE ${on} AND ${ofCustomer})`),
    alone(`p.customer IN (SELECT c.id FROM customers c WHERE ${ofCustomer})`),
    lookUps(joined('payments p')),
  ]);
}

function velocity(draws: Draws, say: Say): string {
  const { below, pick } = draws;
  const key = pick(['p.customer', 'p.card', 'p.ip']);
  const [[measure, least], ...more] = pick<['n' | 'total' | 'kinds', number][]>([
    [['n', 8 + below(8)]],
    [
      ['n', 6 + below(4)],
      ['total', 501 + below(2000)],
    ],
    [['kinds', 8 + below(5)]],
  ]);
  const condition = allOf(say, commonTerms(draws, say, 1, 2));
  const where = `WHERE ${condition}`;
  const when = (value: string, otherwise = ''): string => `CASE WHEN ${condition} THEN ${value}${otherwise} END`;
  const plain = { where, total: 'sum(p.amount)', kinds: 'count(DISTINCT p.mcc)' };
  const calls = say([
    { ...plain, n: 'count(p.id)' },
    { ...plain, n: say(['count(1)', 'sum(1)']) },
    {
      where: '',
      n: `count(*) FILTER (${where})`,
      total: `${plain.total} FILTER (${where})`,
      kinds: `${plain.kinds} FILTER (${where})`,
    },
    {
      where: '',
      n: say([`sum(${when('1', ' ELSE 0')})`, `count(${when('1')})`]),
      total: `sum(${when('p.amount', ' ELSE 0')})`,
      kinds: `count(DISTINCT ${when('p.mcc')})`,
    },
  ]);
  const hour = say([
    [`date_trunc('hour', p.at, 'UTC')`],
    [`date_trunc('hour', timezone('UTC', p.at))`],
    [`date_bin('1 hour', p.at, timestamptz '2000-01-01 00:00Z')`],
    [`(p.at AT TIME ZONE 'UTC')::date`, `extract(hour FROM p.at AT TIME ZONE 'UTC')`],
  ]);
  const tests = [[measure, least] as const, ...more];
  const reached = (nameOf: (measure: 'n' | 'total' | 'kinds') => string): string =>
    tests
      .map(([each, bound], _, __, name = nameOf(each)) =>
        say([`${bound} <= ${name}`, `${name} > ${bound - 1}`, `NOT (${name} < ${bound})`]),
      )
      .join(' AND ');
  const shown = [...new Set(['n' as const, ...tests.map(([each]) => each)])].map((each) => `${calls[each]} AS ${each}`);
  const grouped =
    `SELECT ${[key, ...hour.map((each, i) => `${each} AS time${i}`), ...shown].join(', ')} FROM payments p ` +
    `${calls.where} GROUP BY ${say([[key, ...hour].join(', '), [...hour, key].join(', ')])}`;
  return say([
    `${grouped} HAVING ${reached((each) => calls[each])}`,
    `${grouped} HAVING ${reached((each) => calls[each])} ORDER BY n DESC`,
    `SELECT * FROM (${grouped}) totals WHERE ${reached(String)}`,
    `WITH totals AS (${grouped}) SELECT * FROM totals WHERE ${reached(String)}`,
  ]);
}

const WRITERS = { common, join, velocity, filter };

export const RESPELLED: Book = {
  ...PAYMENTS,
  views: `CREATE VIEW recent_payments AS SELECT * FROM payments WHERE at >= '2026-01-01 00:00Z'`,
  rules(count, seed) {
    const [draws, spellings] = [new Draws(seed), new Draws(-1 - seed)];
    return Array.from({ length: count }, (_, n) => {
      const kind = kindOf(n);
      return { name: `${kind}_${n}`, kind, query: WRITERS[kind](draws, spellings.pick) };
    });
  },
};
