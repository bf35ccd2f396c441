import { Hono } from 'hono';
import type { Connections } from '../core/connections.js';
import { Input } from '../http/input.js';
import { listModels, listStreams, showModel, showStream } from '../views/streams.js';

export function streamRoutes(connections: Connections): Hono {
  return new Hono()
    .get('/streams', async (c) =>
      c.json(await connections.read((client) => listStreams(client, Input.ofQuery(c).text('search')))),
    )
    .get('/stream', async (c) =>
      c.json(await connections.read((client) => showStream(client, Input.ofQuery(c).required('name')))),
    )
    .get('/models', async (c) =>
      c.json(await connections.read((client) => listModels(client, Input.ofQuery(c).text('search')))),
    )
    .get('/model', async (c) =>
      c.json(await connections.read((client) => showModel(client, Input.ofQuery(c).required('id')))),
    );
}
