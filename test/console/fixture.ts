import { type ConsoleServer, startConsole } from '../../src/console/index.js';
import { Database } from '../support/database.js';
import { buildPage } from '../support/page.js';

/** A console that is connected as one role. */
export class Visitor {
  constructor(
    readonly role: string,
    readonly server: ConsoleServer,
  ) {}

  request(path: string, body?: unknown, signal?: AbortSignal) {
    const { url, token } = this.server;
    return fetch(`${url}/api/${path}`, {
      headers: { authorization: `Bearer ${token}` },
      signal,
      ...(body !== undefined && { method: 'POST', body: JSON.stringify(body) }),
    });
  }

  async get(path: string, params: Record<string, string> = {}) {
    const response = await this.request(`${path}?${new URLSearchParams(params)}`);
    if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
    return response.json();
  }

  async status(path: string, body?: unknown) {
    return (await this.request(path, body)).status;
  }
}

/**
 * Call in a `describe` block: its tests share one database with a table `wires`, an engine, and the installer's
 * console.
 */
export function useConsole() {
  const db = new Database();
  const visitors: Visitor[] = [];
  const visit = async (role: string) =>
    visitors[visitors.push(new Visitor(role, await startConsole({ databaseUrl: db.urlFor(role) }))) - 1];
  before(async () => {
    await Promise.all([buildPage(), db.open()]);
    await db.sql(
      `CREATE TABLE wires (id bigint PRIMARY KEY, sender integer, receiver integer, amount numeric, memo text,
                           day date)`,
    );
    await db.start();
    await visit(db.owner);
  });
  after(async () => {
    await Promise.all(visitors.map(({ server }) => server.stop()));
    await db.close();
  });
  return {
    db,
    get installer() {
      return visitors[0];
    },
    async visitor(name: string, kind: 'analyst' | 'reader') {
      const role = await db.createRole(`${db.name}_${name}`);
      await db.sql(`SELECT argus.grant_${kind}('${role}'); GRANT SELECT ON wires TO ${role}`);
      return visit(role);
    },
  };
}

export const chain = (least: number) =>
  `SELECT a.id AS first, b.id AS second FROM wires a JOIN wires b ON a.receiver = b.sender
   WHERE a.amount > ${least} AND b.amount > 0.5 * a.amount`;
