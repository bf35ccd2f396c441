import { expect } from 'chai';
import type { Scan } from '../../rete/delta/batch.js';
import { SharedFeatures, type Slices } from '../../src/work/matching/shared-features.js';

const featureOf = (sql: string) => ({ source: { sql, columns: [], isCostly: false }, isText: false });
const batchOf = (batch: string) => ({ name: { node: 'log', batch }, count: 2 }) as Scan;

describe('features that lanes share', () => {
  let shared: SharedFeatures;
  let fetches: string[];
  beforeEach(() => ([shared, fetches] = [new SharedFeatures(), []]));

  /** A feature's SQL is a digit, which is also its value in every row. */
  async function read(batch: string, sqls: string, { slices = ['a', 'b'], first = async () => {} } = {}) {
    const fetch = async (some: readonly ReturnType<typeof featureOf>[]): Promise<Slices> => {
      fetches.push(some.map(({ source }) => source.sql).join(''));
      await first();
      return slices.map((addresses) => ({ addresses, values: some.map(({ source }) => Float64Array.of(+source.sql)) }));
    };
    const found: string[] = [];
    for await (const { addresses, values } of await shared.slices(batchOf(batch), [...sqls].map(featureOf), fetch))
      found.push(`${addresses}:${values.join('')}`);
    return found.join(' ');
  }

  it('are computed once for a batch, and anew for the next', async () => {
    const found = await Promise.all([read('first', '12'), read('first', '321', { slices: ['b', 'a'] })]);
    expect(found).to.eql(['a:12 b:12', 'b:321 a:321']);
    expect(await read('first', '31')).to.equal('b:31 a:31');
    await read('second', '12');
    expect(fetches).to.eql(['12', '3', '12']);
  });

  it('are computed again by a lane whose lender fails or hangs', async () => {
    const failing = read('first', '1', { first: () => Promise.reject(new Error('no luck')) }).catch(() => 'failed');
    expect(await Promise.all([failing, read('first', '12')])).to.eql(['failed', 'a:12 b:12']);
    void read('second', '1', { first: () => new Promise(() => {}) });
    expect(await read('second', '1')).to.equal('a:1 b:1');
  });

  it('are not mixed if their rows came in other slices', async () => {
    await read('first', '1');
    expect(await read('first', '12', { slices: ['a', 'c'] })).to.equal('a:12 c:12');
  });
});
