// The rules of a security and operations team: signatures, searches of the log, and rates over sliding windows.
import type { Book } from '../rulebook/book.js';
import { anyOf, Draws } from '../rulebook/draws.js';
import { allowance, circumstances, failure, indicator, lately, symptom } from './terms.js';

function columns({ shuffled, below }: Draws): string {
  return ['id', ...shuffled(['ts', 'client_ip', 'host', 'path', 'status', 'user_agent']).slice(0, below(5))].join(', ');
}

function where(draws: Draws, terms: string[]): string {
  return `WHERE ${[...draws.shuffled(terms), ...draws.some(0, 1, () => allowance(draws))].join(' AND ')}`;
}

function signature(draws: Draws): string {
  const { some, below } = draws;
  const narrowed = (): string => `(${[indicator(draws), ...circumstances(draws, 1, 1)].join(' AND ')})`;
  const signs = anyOf(some(1, 4, () => (below(4) === 0 ? narrowed() : indicator(draws))));
  const recent = below(5) === 0 ? [lately(draws)] : [];
  return `SELECT ${columns(draws)} FROM requests ${where(draws, [signs, ...circumstances(draws, 0, 1), ...recent])}`;
}

function message(draws: Draws): string {
  const { some, pick } = draws;
  const terms = [
    anyOf(some(1, 2, () => symptom(draws))),
    ...some(0, 1, () => pick([`level <> 'info'`, lately(draws)])),
  ];
  return `SELECT ${columns(draws)}, message FROM requests ${where(draws, terms)}`;
}

function anomaly(draws: Draws): string {
  return `SELECT ${columns(draws)} FROM requests ${where(draws, [failure(draws), ...circumstances(draws, 3, 4)])}`;
}

function join(draws: Draws): string {
  const { pick, below, rareWord } = draws;
  const unusual = (): string[] => [failure(draws), ...circumstances(draws, 2, 2)];
  const account = pick([
    `a.role = 'admin' AND NOT a.mfa`,
    'a.disabled',
    `a.role IN ('admin', 'service') AND a.home_country <> country`,
  ]);
  const host = `h.service = '${pick(['auth', 'billing', 'admin'])}' AND ${pick([
    'h.tier = 1',
    `h.environment <> 'production'`,
  ])}`;
  const select = `SELECT ${columns(draws)}`;
  const withAccounts = `${select}, a.role FROM requests JOIN accounts a USING (account_id)`;
  return pick([
    () => `${withAccounts} ${where(draws, [account, ...circumstances(draws, 2, 2)])}`,
    () => `${withAccounts} ${where(draws, [`a.organization = '${rareWord()}'`, ...circumstances(draws, 0, 1)])}`,
    () => `${select}, h.service FROM hosts h, requests ${where(draws, ['h.name = host', host, ...unusual()])}`,
    () => `${select} FROM requests JOIN hosts h ON h.name = host
      ${where(draws, [`h.tier <= ${1 + below(2)}`, indicator(draws)])}`,
    () => `${select} FROM requests r
      ${where(draws, [`r.account_id IN (SELECT a.account_id FROM accounts a WHERE ${account})`, ...unusual()])}`,
  ])();
}

function rate(draws: Draws): string {
  const { pick, below } = draws;
  const client = pick(['client_ip', 'client_ip', 'account_id']);
  const recent = (...terms: string[]): string => `FROM requests ${where(draws, [lately(draws), ...terms])}`;
  const known = client === 'account_id' ? ['account_id IS NOT NULL'] : [];
  const failing = (): string => recent(...known, failure(draws), ...circumstances(draws, 0, 1));
  const narrowed = (): string => recent(...known, ...circumstances(draws, 1, 1));
  return pick([
    () => `SELECT ${client}, count(*) AS failures ${failing()} GROUP BY ${client} HAVING count(*) > ${10 + below(30)}`,
    () => `SELECT * FROM (SELECT ${client}, count(*) AS hits, max(ts) AS latest ${failing()} GROUP BY 1) seen
      WHERE hits >= ${10 + below(30)}`,
    () => `SELECT ${client} ${failing()} GROUP BY 1
      HAVING count(DISTINCT ${pick(['path', 'host'])}) >= ${10 + below(20)}`,
    () => `SELECT ${client}, sum(bytes) AS sent ${narrowed()} GROUP BY 1 HAVING sum(bytes) > ${5 + below(20)} * 1e6`,
    () => `SELECT ${client} ${narrowed()} GROUP BY 1
      HAVING count(*) FILTER (WHERE ${failure(draws)}) >= ${8 + below(10)} AND bool_or(status = 200)`,
    () => `SELECT host ${recent(...circumstances(draws, 0, 1))} GROUP BY host
      HAVING count(*) >= ${30 + below(50)} AND avg((status >= 500)::int) > 0.${15 + below(20)}`,
    () => `SELECT host, count(*) AS errors ${recent(`level = 'error'`, ...circumstances(draws, 1, 1))} GROUP BY host
      HAVING count(*) > ${8 + below(20)}`,
  ])();
}

const WRITERS = { signature, message, anomaly, join, rate };
const FIRST_OF_TEN = ['rate', 'message', 'join', 'rate', 'message', 'anomaly'] as const;

export const REQUESTS: Book = {
  schema: new URL('schema.sql', import.meta.url),
  table: 'requests',
  updated: ['status', 'duration_ms', 'level', 'message'],
  history: (rows, seed) => `
    INSERT INTO hosts SELECT * FROM make_hosts(${seed});
    INSERT INTO accounts SELECT * FROM make_accounts(${seed});
    INSERT INTO requests SELECT * FROM make_requests(1, ${rows}, '2 hours', ${seed})`,
  rows: (first, last, seed) => `SELECT * FROM make_requests(${first}, ${last}, '1 minute', ${seed})`,
  rules(count, seed) {
    const draws = new Draws(seed);
    return Array.from({ length: count }, (_, n) => {
      const kind = FIRST_OF_TEN.at(n % 10) ?? 'signature';
      return { name: `${kind}_${n}`, kind, query: WRITERS[kind](draws) };
    });
  },
};
