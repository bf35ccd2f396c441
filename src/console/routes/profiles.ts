import { Hono } from 'hono';
import { addSilence, endSilence } from '../../delivery/silences.js';
import { saveProfile } from '../../profiles/save.js';
import { pauseProfiles, removeProfiles, resumeProfiles } from '../../profiles/switch.js';
import type { Connections } from '../core/connections.js';
import { Input } from '../http/input.js';
import { Refusal } from '../http/problems.js';
import { ORDERS, pageOfProfiles, profileWithLoad } from '../views/profiles.js';

const PAGE = 50;

const SWITCHES = { pause: pauseProfiles, resume: resumeProfiles, remove: removeProfiles };

export function keyOf(input: Input): string[] | null {
  return input.list('key').length > 0 ? input.list('key') : null;
}

export function profileRoutes(connections: Connections): Hono {
  return new Hono()
    .get('/profiles', async (c) => {
      const input = Input.ofQuery(c);
      const filter = {
        search: input.text('search'),
        state: input.choice('state', ['active', 'pending', 'paused', 'failed']),
        limit: PAGE,
        offset: input.number('offset', 0),
      };
      const order = input.choice('order', Object.keys(ORDERS) as (keyof typeof ORDERS)[]) ?? 'name';
      return c.json(await connections.read((client) => pageOfProfiles(client, filter, order)));
    })
    .get('/profile', async (c) =>
      c.json(await connections.read((client) => profileWithLoad(client, Input.ofQuery(c).required('name')))),
    )
    .post('/profile', async (c) => {
      const input = await Input.ofBody(c);
      const [severity, every, description] = ['severity', 'every', 'description'].map(
        (name) => input.text(name) ?? null,
      );
      const spec = {
        name: input.required('name'),
        query: input.required('query'),
        key: keyOf(input),
        backfill: input.flag('backfill'),
        severity,
        every,
        description,
      };
      await connections.use((client) => saveProfile(client, spec, { replace: input.flag('replace') }));
      return c.body(null, 204);
    })
    .post('/silence', async (c) => {
      const input = await Input.ofBody(c);
      const profile = input.required('profile');
      if (profile.includes('*'))
        throw new Refusal(
          400,
          'In a silence, * stands for anything, so this one could cover other profiles.',
          'Use "argus silence" if that is what you want.',
        );
      await addSilence(connections.databaseUrl, { profile, duration: input.required('duration') });
      return c.body(null, 204);
    })
    .post('/end-silence', async (c) => {
      await endSilence(connections.databaseUrl, (await Input.ofBody(c)).number('id', 0));
      return c.body(null, 204);
    })
    .post('/switch', async (c) => {
      const input = await Input.ofBody(c);
      await connections.use((client) => input.pick('action', SWITCHES)(client, input.list('names')));
      return c.body(null, 204);
    });
}
