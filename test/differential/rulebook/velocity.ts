import type { Draft, Source } from './draft.js';
import type { Family, Probe } from './family.js';
import { briefFilter, type Rarity, term } from './filters.js';
import { interval, slidingWindow } from './sliding.js';

const KEYS = [['e.account'], ['e.account'], ['e.device'], ['e.ip'], ['e.level'], ['e.account', 'e.kind'], []];
/** Each family takes one list, whose spellings mostly give the same groups. */
const BUCKETS = [
  [
    [`date_trunc('hour', e.at)`],
    [`date_trunc('hour', e.at, 'UTC')`],
    [`date_trunc('hour', e.at AT TIME ZONE 'UTC')`],
    [`date_bin('1 hour', e.at, timestamptz '2000-01-01 00:00Z')`],
    [`(e.at AT TIME ZONE 'UTC')::date`, `extract(hour FROM e.at AT TIME ZONE 'UTC')`],
    [`date_part('hour', e.at)`, 'date(e.at)'],
  ],
  [[`date_trunc('day', e.at)`], ['e.at::date'], [`date_bin('24 hours', e.at, timestamptz '2040-01-01 00:00Z')`]],
  [[`date_trunc('day', e.at AT TIME ZONE 'Asia/Kolkata')`], [`(e.at AT TIME ZONE 'Asia/Kolkata')::date`]],
  [[`date_bin('6 hours', e.at, timestamptz '2000-01-01 00:00Z')`]],
  [[`date_bin('1 hour', e.at, timestamptz '2000-01-01 00:30Z')`], ['extract(hour FROM e.at)']],
];

/** What the rules of one family have in common. */
interface Habits {
  keys: string[];
  bucket?: string[][];
  /** The share of them that have a sliding window. */
  sliding: number;
  isJoined: boolean;
  rarity: Rarity;
}

/** Rules that count or total by one key, with different filters, windows and thresholds. */
export function velocityFamily({ random }: Draft): Family {
  const isJoined = random.chance(0.2);
  const isBucketed = random.chance(0.35);
  const habits: Habits = {
    keys: random.pick(isJoined ? [['e.account'], ['a.region'], ['e.device']] : KEYS),
    bucket: isBucketed ? random.pick(BUCKETS) : undefined,
    sliding: random.pick(isBucketed ? [0, 0, 0.3] : [1, 1, 0.7, 0]),
    isJoined,
    rarity: random.chance(0.2) ? 'rare' : 'common',
  };
  const rankings = random.pick([0, 0.1, 0.1, 0.7]);
  return (d, probe) => {
    const rule = new Velocity(d, probe, habits);
    return d.random.chance(rankings) ? rule.ranking() : rule.grouping();
  };
}

class Velocity {
  readonly #sources: Source[];
  /** The FROM and WHERE clauses. */
  readonly #rows: string;
  readonly #groups: string[];

  constructor(
    private readonly d: Draft,
    private readonly probe: Probe,
    { keys, bucket, sliding, isJoined, rarity }: Habits,
  ) {
    this.#sources = [d.source('events', 'e'), ...(isJoined ? [d.source('accounts', 'a')] : [])];
    this.#groups = bucket ? d.random.shuffle([...keys, ...d.random.pick(bucket)]) : keys;
    const conditions = d.random.chance(0.9) ? [briefFilter(d, this.#sources, rarity)] : [];
    if (d.random.chance(sliding)) conditions.push(slidingWindow(d, 'e.at'));
    const from = isJoined ? 'events e JOIN accounts a ON a.account = e.account' : 'events e';
    this.#rows = `FROM ${from}${clause('WHERE', d.random.shuffle(conditions), ' AND ')}`;
    if (bucket) d.constructs.add('velocity: calendar buckets');
    if (isJoined) d.constructs.add('velocity: over a join');
    if (this.#groups.length === 0) d.constructs.add('velocity: no GROUP BY');
  }

  async grouping() {
    const { d } = this;
    const { random } = d;
    const grouped = this.#rows + clause('GROUP BY', this.#groups);
    const [first, second] = [this.#aggregate(), this.#aggregate()];
    const test = (aggregate: string) => this.#test(`SELECT ${aggregate} AS value ${grouped}`);
    const select = (...aggregates: string[]) => {
      const columns = [
        ...this.#groups.map((sql, n) => `${sql} AS k${n}`),
        ...aggregates.map((sql, n) => `${sql} AS n${n}`),
      ];
      return `SELECT ${columns.join(', ')} ${grouped}`;
    };
    const shown = () => select(...random.pick([[first], [first], [first, second], [second]]));
    const both = async (operator: string) =>
      `${shown()} HAVING ${first} ${await test(first)} ${operator} ${second} ${await test(second)}`;
    if (random.chance(0.4)) return `${shown()} HAVING ${first} ${await test(first)}`;
    return d.choose<string | Promise<string>>('velocity', {
      'HAVING with AND': () => both('AND'),
      'HAVING with OR': () => both('OR'),
      'HAVING with NOT': async () => `${shown()} HAVING NOT (${first} ${await test(first)})`,
      'HAVING on two aggregates': () => `${shown()} HAVING ${first} * 2 > ${second}`,
      'keys alone': this.#groups.length > 0 && (async () => `${select()} HAVING ${first} ${await test(first)}`),
      'no HAVING': shown,
      'outer WHERE': async () => `SELECT * FROM (${select(first, second)}) totals WHERE n0 ${await test(first)}`,
    });
  }

  async ranking() {
    const { d } = this;
    const { random } = d;
    const partition = clause('PARTITION BY', this.#groups);
    const direction = random.pick(['', ' DESC']);
    const order = `e.at${direction}, e.id`;
    const over = async (call: string, frame: string, test?: string) => {
      const inner = `SELECT e.id, ${call} OVER (${partition} ${frame}) AS value ${this.#rows}`;
      return `SELECT * FROM (${inner}) ranked WHERE value ${test ?? (await this.#test(inner))}`;
    };
    const groups = this.#groups.join(', ');
    return d.choose<string | Promise<string>>('velocity', {
      'RANGE frame': () =>
        over(
          random.pick(['count(*)', 'sum(e.v)']),
          `ORDER BY e.at RANGE BETWEEN ${interval(d)} PRECEDING AND CURRENT ROW`,
        ),
      'ROWS frame': () => over('sum(e.amount)', `ORDER BY ${order} ROWS ${random.between(1, 3)} PRECEDING`),
      'whole partition': () => over('count(*)', ''),
      lag: () => over('e.v - lag(e.v)', `ORDER BY ${order}`),
      row_number: () => over('row_number()', `ORDER BY ${order}`, random.pick(['= 1', '<= 2', '= 3'])),
      'DISTINCT ON':
        groups !== '' && (() => `SELECT DISTINCT ON (${groups}) e.id, e.v ${this.#rows} ORDER BY ${groups}, ${order}`),
    });
  }

  #aggregate() {
    const { d } = this;
    const { random } = d;
    const number = () => random.pick(['e.v', 'e.v', 'e.amount', 'e.amount', 'abs(e.v)', 'e.rate']);
    const call = random.chance(0.3)
      ? 'count(*)'
      : d.choose('aggregate', {
          'count(x)': () => `count(${random.pick(['e.v', 'e.title', '1'])})`,
          'count(DISTINCT)': () => `count(DISTINCT ${random.pick(['e.v', 'e.device', 'e.amount', 'e.ip'])})`,
          sum: () => `sum(${number()})`,
          'sum of CASE': () => `sum(CASE WHEN ${term(d, this.#sources, 'common')} THEN 1 ELSE 0 END)`,
          'another aggregate of CASE': () =>
            `${random.pick(['sum', 'sum', 'count', 'max'])}(CASE WHEN ${term(d, this.#sources, 'common')} ` +
            `THEN ${random.pick(['2', '-1', 'e.id', 'e.v', 'e.amount'])}${random.pick(['', ' ELSE 0'])} END)`,
          'sum of a truth': () => `sum(${random.pick([`${term(d, this.#sources, 'common')}::int`, '1'])})`,
          'sum of a guarded cast': () => `sum(CASE WHEN e.kind = 'num' THEN e.val::int END)`,
          avg: () => `avg(${number()})`,
          min: () => `min(${number()})`,
          max: () => `max(${number()})`,
        });
    if (random.chance(0.8)) return call;
    return d.choose('aggregate', {
      FILTER: () => `${call} FILTER (WHERE ${term(d, this.#sources, 'common')})`,
      'FILTER with a window': () => `${call} FILTER (WHERE ${slidingWindow(d, 'e.at')})`,
      'cast guarded by FILTER': () => `sum(e.val::int) FILTER (WHERE e.kind = 'num')`,
    });
  }

  /** A comparison with a value that some group has now, so that changes carry groups across it both ways. */
  async #test(values: string) {
    const { random } = this.d;
    const found = [...new Set(await this.probe(values))];
    const threshold = found.length > 0 ? found[Math.floor(Math.sqrt(random.fraction()) * found.length)] : '1';
    return `${random.pick(['>=', '>=', '>=', '>=', '>', '>', '>', '<', '<=', '='])} ${threshold}`;
  }
}

function clause(keyword: string, items: string[], separator = ', ') {
  return items.length > 0 ? ` ${keyword} ${items.join(separator)}` : '';
}
