import type { ActivityBlock, AlertPage, Graph } from '../../src/console/core/api.js';
import { type ConsoleServer, startConsole } from '../../src/console/index.js';
import { type Figure, figure, milliseconds, type Scenario } from '../harness/figures.js';
import { elapsed, median } from '../harness/timing.js';
import { crowdedLab } from './crowded.js';

const TURNS = 3;
const QUICK = { atMost: 200 };
const MONTH_SECONDS = 30 * 86_400;

async function get<T>({ url, token }: ConsoleServer, path: string): Promise<T> {
  const response = await fetch(`${url}/api/${path}`, { headers: { authorization: `Bearer ${token}` } });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return (await response.json()) as T;
}

/** Follows a search to its end, as the page does. */
async function search(server: ConsoleServer, filter: string): Promise<void> {
  for (let before: string | null = ''; before !== null;)
    before = (await get<AlertPage>(server, `alerts?${filter}&before=${before}`)).next;
}

async function chart(server: ConsoleServer): Promise<void> {
  const period = `seconds=21600&since=${Math.floor(Date.now() / 1000) - MONTH_SECONDS}`;
  for (let before: string | undefined = ''; before !== undefined;)
    before = (await get<ActivityBlock | null>(server, `activity?${period}&before=${before}`))?.first;
}

async function network(server: ConsoleServer): Promise<void> {
  while ((await get<Graph>(server, 'network')).isPartial);
}

async function measure(who: string, databaseUrl: string, profile: string, middle: string): Promise<Figure[]> {
  const server = await startConsole({ databaseUrl });
  const quick = {
    'newest open alerts': 'alerts?state=open',
    'alerts from the middle of history': `alerts?before=${middle}`,
    'acknowledged alerts': 'alerts?triage=acknowledged',
    "one profile's open alerts": `alerts?state=open&profile=${profile}`,
    'counts of profiles by state': 'overview',
    'profiles by name': 'profiles',
    'profiles by cost': 'profiles?order=cost',
    'one profile': `profile?name=${profile}`,
  };
  try {
    const figures = [];
    for (const [label, path] of Object.entries(quick)) {
      const times = [];
      for (let turn = 0; turn < TURNS; turn++) times.push(await elapsed(() => get(server, path)));
      figures.push(figure(`${who}: ${label}`, median(times), 'ms', QUICK));
    }
    return [
      ...figures,
      milliseconds(`${who}: the network`, await elapsed(() => network(server))),
      milliseconds(`${who}: the whole month's chart`, await elapsed(() => chart(server))),
      milliseconds(
        `${who}: a search of every alert that finds nothing`,
        await elapsed(() => search(server, 'search=nowhere')),
      ),
    ];
  } finally {
    await server.stop();
  }
}

export const views: Scenario = {
  title: 'The console with 10,000 profiles and 1,000,000 alerts',
  method:
    `Over HTTP, without the browser. The analyst has 200 profiles and 1% of the alerts. ` +
    `A figure with a target is the median of ${TURNS}; ` +
    'the rest are timed once, to their end, though the page shows them as they come.',
  async run(bench) {
    const { lab, analystUrl, busiest } = await crowdedLab(bench);
    const middle = await lab.value<string>('SELECT (min(id) + max(id)) / 2 FROM argus.alerts');
    return [
      ...(await measure('installer', lab.url, busiest, middle)),
      ...(await measure('analyst', analystUrl, 'own_p1', middle)),
    ];
  },
};
