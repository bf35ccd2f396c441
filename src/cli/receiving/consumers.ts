import type { Client } from '../../database/database.js';
import { listConsumers, removeConsumer } from '../../delivery/consumers.js';
import { report } from '../core/output.js';
import { table } from '../workflow/format.js';

export async function list(client: Client): Promise<void> {
  const consumers = await listConsumers(client);
  report(consumers, () =>
    consumers.length === 0
      ? 'No consumers.'
      : table([
          ['name', 'owner', 'position', 'unread', 'advanced', 'profiles', 'severities'],
          ...consumers.map((c) => [
            c.name,
            c.owner,
            c.position,
            c.unread,
            c.advancedAt,
            c.profiles?.join(', '),
            c.severities?.join(', '),
          ]),
        ]),
  );
}

export async function remove(client: Client, name: string): Promise<void> {
  await removeConsumer(client, name);
  report({ name, action: 'removed' }, () => `removed ${name}`);
}
