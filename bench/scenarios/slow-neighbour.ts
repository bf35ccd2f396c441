import { setTimeout as sleep } from 'node:timers/promises';
import { INSERT_STAGED, LONG_HISTORY, labWithHistory, seven, stage } from '../fedwire/workload.js';
import type { Bench } from '../harness/bench.js';
import { type Figure, figure, type Scenario, milliseconds } from '../harness/figures.js';
import type { Lab, Profile } from '../harness/lab.js';
import { elapsed, median } from '../harness/timing.js';

const WATCH_MS = 10_000;
const PATIENCE_MS = 120_000;
const TARGET = { atMost: 2000 };

const matched = (pattern: string, definition: string): string => `transfers MATCH_RECOGNIZE (
  ORDER BY id MEASURES LAST(id) AS id PATTERN (${pattern}) DEFINE ${definition})`;

/** The bystanders all give the same rows. Each shares a lane or a feed with the neighbours of its own kind. */
const FILTER = `SELECT id FROM transfers WHERE country = 'ZZ'`;
const PATTERN = `SELECT id FROM ${matched('a', `a AS country = 'ZZ'`)}`;
const GROUPED = `${PATTERN} GROUP BY id`;

/** It takes about two milliseconds. */
const SLOW_VALUE = 'md5(repeat(id::text, 250000))';
const EVERY_ROW = matched('a', 'a AS amount > 0');

interface Neighbour {
  readonly bystanders: readonly string[];
  /** The rows that are there before, and those that are then inserted at once to set it off. */
  readonly history?: number;
  readonly rows?: number;
  add?(lab: Lab, bench: Bench): Promise<unknown>;
  /** The watch lasts for as long as this query gives true, if that is longer than usual. */
  readonly isBusy?: string;
}

const named = (prefix: string, queries: readonly string[]): Profile[] =>
  queries.map((query, i) => ({ name: `${prefix}_${i}`, query }));

const profiles =
  (...queries: string[]) =>
  (lab: Lab): Promise<unknown> =>
    lab.watch(named('slow', queries));

const NEIGHBOURS: Record<string, Neighbour> = {
  alone: { bystanders: [FILTER] },
  'three cross joins': {
    bystanders: [FILTER],
    add: profiles(
      ...['+', '*', '/'].map((op) => `SELECT a.id FROM transfers a, transfers b WHERE a.amount ${op} b.amount < 0`),
    ),
    rows: 30_000,
  },
  'a nested pattern': {
    bystanders: [FILTER, PATTERN],
    add: profiles(`SELECT id FROM ${matched('((a?){40} (b?){40}){40} z', 'z AS amount < 0')}`),
    rows: 3000,
  },
  'a slow query around a pattern': {
    bystanders: [FILTER, PATTERN],
    add: profiles(`SELECT id FROM ${EVERY_ROW} WHERE ${SLOW_VALUE} = ''`),
    rows: 3000,
  },
  'a slow query over all of a pattern': {
    bystanders: [FILTER, GROUPED],
    add: profiles(`SELECT count(*) FROM ${EVERY_ROW} HAVING max(${SLOW_VALUE}) = ''`),
    rows: 3000,
  },
  'a slow stream': {
    bystanders: [FILTER],
    async add(lab) {
      const query = `SELECT id, max(${SLOW_VALUE}) OVER () AS highest FROM transfers`;
      await lab.sql(`INSERT INTO argus.streams (name, query) VALUES ('slow', $1)`, [query]);
      await lab.sync();
    },
    rows: 3000,
  },
  'a slow rerun': {
    bystanders: [FILTER],
    add: (lab, bench) =>
      profiles(`
        WITH RECURSIVE counter (n) AS (
          SELECT max(id) FROM transfers UNION ALL
          SELECT n + 1 FROM counter WHERE n < (SELECT max(id) FROM transfers) + ${bench.scaled(4_000_000)})
        SELECT max(n) FROM counter`)(lab),
  },
  'a flood of 250,001 matches': {
    bystanders: [FILTER],
    add: profiles('SELECT id, amount FROM transfers WHERE amount > 0'),
    rows: 250_001,
    isBusy: 'SELECT sum(queued) > 0 FROM argus.profile_status',
  },
  'a large build': {
    bystanders: [FILTER],
    history: LONG_HISTORY,
    add: async (lab) => lab.submit((await seven(lab)).filter(({ name }) => name.startsWith('q5'))),
    isBusy: 'SELECT pending > 0 FROM argus.health',
  },
};

/**
 * From a matching row's insert until every bystander's alert can be read.
 * `sync` will not do, since it also waits for the slow profile.
 */
async function latency(bench: Bench, lab: Lab, names: readonly string[]): Promise<number> {
  await stage(bench, lab, 1);
  const id = await lab.value<string>(`UPDATE staged SET country = 'ZZ' RETURNING id`);
  const alerted = `SELECT count(*)::integer FROM argus.alerts WHERE profile = ANY ($1) AND data ->> 'id' = $2`;
  const deadline = Date.now() + PATIENCE_MS;
  return elapsed(async () => {
    await lab.sql(INSERT_STAGED);
    while ((await lab.value<number>(alerted, [names, id])) < names.length) {
      if (Date.now() > deadline) throw new Error(`Row ${id} raised no alert.`);
      await sleep(1);
    }
  });
}

async function watchBeside(bench: Bench, title: string, neighbour: Neighbour): Promise<Figure[]> {
  const { history = 0, rows, isBusy = 'SELECT false' } = neighbour;
  const bystanders = named('live', neighbour.bystanders);
  const names = bystanders.map(({ name }) => name);
  const lab = await (await labWithHistory(bench, history)).watch(bystanders);
  await neighbour.add?.(lab, bench);
  if (await lab.value('SELECT failed + failed_streams > 0 FROM argus.health')) throw new Error(`${title} failed.`);
  if (rows) {
    // New feeds are merged after a pause.
    await sleep(2000);
    await stage(bench, lab, bench.scaled(rows));
    await lab.sql(INSERT_STAGED);
  }
  const waits: number[] = [];
  for (const until = Date.now() + bench.scaled(WATCH_MS); Date.now() < until || (await lab.value(isBusy));) {
    waits.push(await latency(bench, lab, names));
    await sleep(20);
  }
  for (const name of names) {
    const found = await lab.difference(name, FILTER);
    if (found !== undefined) throw new Error(`Beside ${title}, the alerts of ${name} are wrong: ${found}.`);
  }
  await bench.clear();
  return [
    milliseconds(`${title}: median of ${waits.length}`, median(waits)),
    figure(`${title}: worst`, Math.max(...waits), 'ms', TARGET),
  ];
}

export const slowNeighbour: Scenario = {
  title: 'Alerts beside slow work',
  method:
    'From one insert until its alerts can be read, for 10 seconds from the write that sets the neighbour off, or ' +
    'until its flood or build is over. The bystander is a filter on the same table, and beside a pattern also a ' +
    'pattern in the same feed. The cross joins get 30,000 rows, and the patterns and the stream 3,000. The rerun ' +
    'takes about a second. The build is of q5, on 3,000,000 rows.',
  async run(bench) {
    const figures: Figure[] = [];
    for (const [title, neighbour] of Object.entries(NEIGHBOURS))
      figures.push(...(await watchBeside(bench, title, neighbour)));
    return figures;
  },
};
