import { Hono } from 'hono';
import type { Changes } from '../core/changes.js';
import type { Connections } from '../core/connections.js';
import { Input } from '../http/input.js';
import { Networks } from '../network/networks.js';
import { readOverview, readTables } from '../views/overview.js';

export function systemRoutes(connections: Connections, changes: Changes): Hono {
  const networks = new Networks(connections);
  return new Hono()
    .get('/overview', async (c) => c.json(await connections.read(readOverview)))
    .get('/changes', async (c) => c.json(await changes.after(Input.ofQuery(c).number('after', -1))))
    .get('/tables', async (c) => c.json(await connections.use(readTables)))
    .get('/network', async (c) => c.json(await networks.draw(Input.ofQuery(c).text('profile'))));
}
