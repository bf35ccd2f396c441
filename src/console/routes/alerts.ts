import { Hono } from 'hono';
import type { Client } from '../../database/database.js';
import { acknowledge, assign, close, note, reopen } from '../../profiles/triage.js';
import type { Connections } from '../core/connections.js';
import { Input } from '../http/input.js';
import { countBlock } from '../views/activity.js';
import { listAlerts, showAlert } from '../views/alerts.js';

const PAGE = 100;

const ACTIONS: Record<string, (client: Client, ids: string[], text: string) => Promise<void>> = {
  acknowledge,
  assign,
  note,
  close,
  reopen,
};

export function alertRoutes(connections: Connections): Hono {
  return new Hono()
    .get('/alerts', async (c) => {
      const input = Input.ofQuery(c);
      const filter = {
        profile: input.text('profile'),
        state: input.choice('state', ['open', 'resolved']),
        severity: input.text('severity'),
        triage: input.choice('triage', ['new', 'acknowledged', 'closed']),
        assignee: input.text('assignee'),
        search: input.text('search'),
      };
      const limit = Math.min(input.number('limit', PAGE) || PAGE, PAGE);
      return c.json(await connections.read((client) => listAlerts(client, filter, limit, input.digits('before'))));
    })
    .get('/alert', async (c) => {
      const input = Input.ofQuery(c);
      return c.json(await connections.read((client) => showAlert(client, input.digits('id') ?? input.required('id'))));
    })
    .get('/activity', async (c) => {
      const input = Input.ofQuery(c);
      const period = { since: input.number('since', 0), seconds: input.number('seconds', 3600) || 1 };
      return c.json(
        await connections.read((client) => countBlock(client, input.text('profile'), period, input.digits('before'))),
      );
    })
    .post('/triage', async (c) => {
      const input = await Input.ofBody(c);
      await connections.use((client) =>
        input.pick('action', ACTIONS)(client, input.list('ids'), input.text('text') ?? ''),
      );
      return c.body(null, 204);
    });
}
