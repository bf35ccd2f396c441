import type { Draft, Options, Source } from './draft.js';
import type { Family } from './family.js';
import { briefFilter, type Rarity, term } from './filters.js';
import { outputs } from './outputs.js';
import { slidingWindow } from './sliding.js';

interface Link {
  left: string;
  right: string;
  keys: string[];
  /** A third table, and the key on which it joins the right one. */
  third?: [table: string, key: string];
}

const LINKS: Record<string, Link> = {
  'to a unique key': { left: 'events', right: 'accounts', keys: ['account'] },
  'to a unique key, from a table with none': { left: 'marks', right: 'accounts', keys: ['account'] },
  'from a unique key': { left: 'regions', right: 'accounts', keys: ['region'] },
  'many to many': { left: 'events', right: 'marks', keys: ['device'] },
  'on two keys': { left: 'events', right: 'marks', keys: ['account', 'kind'] },
  'on citext': { left: 'events', right: 'marks', keys: ['email'] },
  'under a nondeterministic collation': { left: 'events', right: 'marks', keys: ['nick'] },
  'to itself': { left: 'events', right: 'events', keys: ['session'] },
  'three tables': { left: 'events', right: 'accounts', keys: ['account'], third: ['regions', 'region'] },
  'three tables, many to many': { left: 'events', right: 'marks', keys: ['device'], third: ['accounts', 'account'] },
};

/** Rules that join the same tables on the same keys, with different filters, outputs and spellings. */
export function joinFamily(founder: Draft): Family {
  const { random } = founder;
  const possible = Object.keys(LINKS).filter((name) =>
    LINKS[name].keys.every((key) => key in founder.source(LINKS[name].left, 'a').table.columns),
  );
  const name = random.chance(0.3) ? 'to a unique key' : random.pick(possible);
  const rarity = random.pick<Rarity>(['rare', 'common']);
  const style = random.pick(['inner', 'inner', 'any', 'any', 'any', 'absence']);
  const sharedFilter = random.chance(0.5) ? 'true' : term(founder, [founder.source(LINKS[name].right, 'b')], 'common');

  return (d) => {
    d.constructs.add(`join: ${name}`).add(`join: ${rarity} filters`);
    const parts = new Parts(d, LINKS[name], rarity);
    const absence = { 'the same NOT EXISTS': () => parts.exists('NOT EXISTS', sharedFilter) };
    if (style === 'absence') return d.choose('join', absence);
    return d.choose('join', style === 'inner' ? parts.inner() : { ...parts.inner(), ...parts.others(), ...absence });
  };
}

/** The pieces of one rule, and the ways to put them together. */
class Parts {
  readonly #a: Source;
  readonly #b: Source;
  readonly #c: Source[];
  readonly #on: string;

  constructor(
    private readonly d: Draft,
    private readonly link: Link,
    private readonly rarity: Rarity,
  ) {
    this.#a = d.source(link.left, 'a');
    this.#b = d.source(link.right, 'b');
    this.#c = link.third ? [d.source(link.third[0], 'c')] : [];
    this.#on = link.keys.map((key) => d.random.shuffle([`a.${key}`, `b.${key}`]).join(' = ')).join(' AND ');
  }

  get #isToOneRow() {
    return this.link.keys.includes(this.#b.table.key ?? '');
  }

  inner(): Options {
    const { left, right, keys } = this.link;
    const on = this.#on;
    const narrowed = (source: Source) =>
      `SELECT * FROM ${source.table.name} ${source.alias} WHERE ${term(this.d, [source], 'common')}`;
    return {
      'JOIN ON': () => this.#select(`${left} a JOIN ${right} b ON ${on}`),
      'a filter in ON': () => this.#select(`${left} a JOIN ${right} b ON ${on} AND ${this.#common(this.#b)}`),
      comma: () => `${this.#select(`${left} a, ${right} b`)} AND ${on}`,
      USING: () => this.#select(`${left} a JOIN ${right} b USING (${keys.join(', ')})`),
      swapped: () => this.#select(`${right} b JOIN ${left} a ON ${on}`),
      CTE: () => `WITH chosen AS (${narrowed(this.#a)}) ${this.#select(`chosen a JOIN ${right} b ON ${on}`)}`,
      subquery: () => this.#select(`${left} a JOIN (${narrowed(this.#b)}) b ON ${on}`),
    };
  }

  others(): Options {
    const { left, right, keys } = this.link;
    const listed = (alias: string) => keys.map((key) => `${alias}.${key}`).join(', ');
    const leftJoin = `${left} a LEFT JOIN ${right} b ON ${this.#on}`;
    return {
      'LEFT JOIN': () => this.#select(leftJoin),
      'LEFT JOIN with a filter in ON': () => this.#select(`${leftJoin} AND ${this.#common(this.#b)}`),
      'LEFT JOIN with no match': () => this.#fromLeft(`b.${keys[0]} IS NULL`, leftJoin),
      LATERAL:
        this.#isToOneRow &&
        (() =>
          this.#select(
            `${left} a ${this.d.random.pick(['', 'LEFT '])}JOIN LATERAL ` +
              `(SELECT * FROM ${right} b WHERE ${this.#on} AND ${this.#common(this.#b)} LIMIT 1) b ON true`,
          )),
      'scalar subqueries':
        this.#isToOneRow &&
        (() => {
          const { random } = this.d;
          const scalar = (name: string) =>
            `(SELECT b.${name} FROM ${right} b
              WHERE ${this.#on}${random.pick(['', '', ' AND b.ok', ' AND b.v > a.v'])})`;
          const tests = [`${scalar('v')} > 2`, `${scalar('amount')} IS NULL`, `coalesce(${scalar('v')}, 9) > 5`];
          const condition = random.several(1, 2, () => random.pick(tests)).join(random.pick([' AND ', ' OR ']));
          return this.#fromLeft(`(${condition})`).replace(' FROM ', () => `, ${scalar('title')} AS looked_up FROM `);
        }),
      DISTINCT: () => this.#select(`${left} a JOIN ${right} b ON ${this.#on}`, true),
      EXISTS: () => this.exists('EXISTS', this.#common(this.#b)),
      'NOT EXISTS': () => this.exists('NOT EXISTS', this.#common(this.#b)),
      IN: () =>
        this.#fromLeft(`(${listed('a')}) IN (SELECT ${listed('b')} FROM ${right} b WHERE ${this.#common(this.#b)})`),
    };
  }

  exists(test: string, condition: string) {
    const other = this.link.left === this.link.right ? ' AND b.id <> a.id' : '';
    return this.#fromLeft(`${test} (SELECT 1 FROM ${this.link.right} b WHERE ${this.#on}${other} AND ${condition})`);
  }

  #fromLeft(condition: string, from = `${this.link.left} a`) {
    const conditions = this.d.random.shuffle([briefFilter(this.d, [this.#a], this.rarity), condition]);
    return `SELECT ${outputs(this.d, [this.#a])} FROM ${from} WHERE ${conditions.join(' AND ')}`;
  }

  #select(from: string, isDistinct = false) {
    const { d, link } = this;
    const { random } = d;
    const sources = [this.#a, this.#b, ...this.#c];
    const conditions = [briefFilter(d, random.chance(0.25) ? sources : [random.pick(sources)], this.rarity)];
    if (random.chance(0.6)) conditions.push(this.#common(random.pick(sources)));
    if (random.chance(0.25))
      conditions.push(random.pick([`a.v ${d.comparison()} b.v`, 'a.v > b.v * 2', 'a.title <> b.title']));
    if (link.left === link.right && random.chance(0.7))
      conditions.push(random.pick(['a.id < b.id', `b.at > a.at AND b.at <= a.at + interval '6 hours'`]));
    if ('at' in this.#a.table.columns && random.chance(0.1)) conditions.push(slidingWindow(d, 'a.at'));
    const third = link.third ? ` JOIN ${link.third[0]} c ON c.${link.third[1]} = b.${link.third[1]}` : '';
    const shown = `${isDistinct ? 'DISTINCT ' : ''}${outputs(d, sources, isDistinct)}`;
    return `SELECT ${shown} FROM ${from}${third} WHERE ${random.shuffle(conditions).join(' AND ')}`;
  }

  #common(source: Source) {
    return term(this.d, [source], 'common');
  }
}
