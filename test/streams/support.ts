import { expect } from 'chai';
import pg from 'pg';
import { moduleAt } from '../support/compiled.js';
import { Database, type Row } from '../support/database.js';

export const TEST_AGGREGATES = moduleAt('test/streams/aggregates.ts');

export class StreamDatabase extends Database {
  async stream(name: string, query: string, columns: Row = {}, client?: pg.Client) {
    const row = { name, query, ...columns };
    const text = `INSERT INTO argus.streams (${Object.keys(row).join()}) VALUES (${Object.keys(row)
      .map((_, i) => `$${i + 1}`)
      .join()})`;
    await (client ? client.query(text, Object.values(row)) : this.sql(text, Object.values(row)));
  }

  async execute(statement: string) {
    await this.sql('CALL argus.execute($1)', [statement]);
  }

  async streamStatus(name: string) {
    return (await this.sql('SELECT * FROM argus.stream_status WHERE name = $1', [name]))[0];
  }

  /** Rows as PostgreSQL prints their values, so that digits are compared exactly. */
  async printed(query: string) {
    const client = await (this.printer ??= this.connect());
    return (
      await client.query<(string | null)[]>({
        text: query,
        rowMode: 'array',
        types: { getTypeParser: () => String } as never,
      })
    ).rows;
  }

  private printer: Promise<pg.Client> | undefined;

  /** After a sync, and only of a stream that is active. */
  async output(name: string, columns = '*') {
    await this.sync();
    const { state, error } = await this.streamStatus(name);
    expect(state, `${name}: ${error}`).to.equal('active');
    return this.printed(`SELECT ${columns} FROM argus_streams.${pg.escapeIdentifier(name)} ORDER BY seq`);
  }

  async column(name: string, column: string) {
    return (await this.output(name, column)).map(([value]) => value);
  }

  /** Declares that the stream fails, and returns why it has. */
  async failure(name: string) {
    this.expects(new RegExp(`^a stream failed \\(stream: ${name},`));
    await this.sync();
    const { state, error } = await this.streamStatus(name);
    expect(state, name).to.equal('failed');
    return error as string;
  }
}

/** One database and engine for a block. Streams are deleted after each test, and tables stay. */
export function useStreams() {
  const db = new StreamDatabase();
  before('start an engine', async () => {
    await db.open();
    await db.start({ aggregates: TEST_AGGREGATES });
  });
  afterEach('delete the streams', () =>
    db.sql('DELETE FROM argus.profiles; DELETE FROM argus.streams; DELETE FROM argus.definitions'),
  );
  after('drop the database', () => db.close());
  return db;
}
