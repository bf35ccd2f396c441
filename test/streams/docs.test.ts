import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { LOADER, programAt } from '../support/compiled.js';
import { examplesOf } from '../tools/examples.js';
import { StreamDatabase } from './support.js';

const inRepository = (path: string) => new URL(`../../${path}`, import.meta.url);
const blocks = (language: string) => examplesOf('docs/streams.md', language).map(({ text }) => text);
const node = (...args: string[]) => promisify(execFile)(process.execPath, args);

describe('the examples of streams', () => {
  const db = new StreamDatabase();
  let folder: string;

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), 'argus-'));
    await db.open();
  });
  after(async () => {
    rmSync(folder, { recursive: true });
    await db.close();
  });

  it('in the docs give what they say', async () => {
    const module = join(folder, 'aggregates.mts');
    writeFileSync(module, blocks('ts')[0].replace('pg-argus', inRepository('mining/index.ts').href));
    await db.start({ aggregates: module });
    for (const statement of blocks('sql').flatMap((block) => block.split('\n\n'))) await db.sql(statement);
    await db.stream('smooth', 'SELECT ewma(level) OVER () FROM readings', { backfill: true });

    expect(await db.output('hourly', 'slide, sensor, avg, count')).to.deep.equal([['1', 'a', '2', '2']]);
    expect((await db.alerts('surprise')).map(({ data }) => data)).to.deep.equal([{ id: 3 }]);
    expect(await db.column('peaks', 'max')).to.deep.equal(['1', '5', '3', '6', '9', '7']);
    expect(await db.column('totals', 'total')).to.deep.equal(['1', '4', '12']);
    expect(await db.column('smooth', 'ewma')).to.deep.equal(['1', '2', '5.5']);
    expect(await db.column('levels_classify', 'predicted')).to.deep.equal(['low']);

    const [streams, models] = await Promise.all(
      [
        ['streams', '--json'],
        ['models', 'levels'],
      ].map((args) => node(...programAt('src/cli/main.ts'), ...args, '--database-url', db.url)),
    );
    expect(JSON.parse(streams.stdout)[0]).to.include({ name: 'hourly', state: 'active', rows_in: 3, rows_out: 1 });
    expect(models.stdout).to.contain('high');
  });

  it('go from real weather, through a model, to alerts', async () => {
    expect((await node(...LOADER, fileURLToPath(inRepository('examples/weather.ts')))).stdout)
      .to.match(/raised {2}surprising_snow .*New York/)
      .and.contain('1461');
  });
});
