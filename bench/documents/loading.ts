import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { loadJson, loadXml } from '../../src/documents/index.js';
import { withClient } from '../../src/database/database.js';
import { figure, ratio, type Scenario } from '../harness/figures.js';
import { elapsed, interleave } from '../harness/timing.js';

const RECORDS = 20_000;
const TOKENS_EACH = 14;

export const loading: Scenario = {
  title: 'Loading documents',
  method:
    'The same 20,000 records as XML and as JSON, each into an empty token table, ' +
    'against a COPY of the finished tokens.',
  async run(bench) {
    const lab = await bench.lab();
    const records = Array.from({ length: bench.scaled(RECORDS) }, (_, i) => ({
      symbol: `S${i % 500}`,
      note: `tick number ${i} of the day`,
      price: i / 4,
      volume: i,
    }));
    const elements = records.map(
      (record) =>
        `<tick>${Object.entries(record)
          .map(([name, value]) => `<${name}>${value}</${name}>`)
          .join('')}</tick>`,
    );
    const documents = { xml: `<json>${elements.join('\n')}</json>`, json: JSON.stringify({ tick: records }) };
    const tokens = records.length * TOKENS_EACH + 2;
    const table = 'tokens';

    await loadXml(lab.url, [documents.xml], { table });
    const rows = await withClient(lab.url, 'bench', (client) => text(client.query(copyTo('COPY tokens TO STDOUT'))));
    const timed = (load: () => Promise<unknown>) => async () => {
      await lab.sql('TRUNCATE tokens');
      const time = await elapsed(load);
      if ((await lab.value<number>('SELECT count(*)::int FROM tokens')) !== tokens)
        throw new Error('A load gave the wrong number of tokens.');
      return { time };
    };
    const { bare, ...formats } = await interleave({
      bare: timed(() =>
        withClient(lab.url, 'bench', (client) =>
          pipeline(Readable.from(rows), client.query(copyFrom('COPY tokens FROM STDIN'))),
        ),
      ),
      XML: timed(() => loadXml(lab.url, [documents.xml], { table })),
      JSON: timed(() => loadJson(lab.url, [documents.json], { table })),
    });
    return Object.entries(formats).flatMap(([format, { time }]) => [
      figure(`${format}: tokens loaded`, (1000 * tokens) / time, 'rows/s'),
      ratio(`${format}: against a bare COPY`, time, bare.time),
    ]);
  },
};
