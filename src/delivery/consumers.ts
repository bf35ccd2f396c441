import { NotFoundError } from '../profiles/core/errors.js';
import { ask, type Database } from './core/session.js';

export interface Consumer {
  name: string;
  profiles: string[] | null;
  severities: string[] | null;
  position: number;
  /** Events after its position, whether or not they are for it. */
  unread: number;
  advancedAt: Date | null;
  owner: string;
}

export function listConsumers(database: Database): Promise<Consumer[]> {
  return ask(
    database,
    'SELECT c FROM (SELECT *, greatest(argus.last_seq() - position, 0) AS unread FROM argus.consumers) AS c ' +
      'ORDER BY name',
  );
}

export async function removeConsumer(database: Database, name: string): Promise<void> {
  const removed = await ask(database, 'DELETE FROM argus.consumers WHERE name = $1 RETURNING name', [name]);
  if (removed.length === 0)
    throw new NotFoundError(`you have no consumer named "${name}"`, 'See "argus consumer list".');
}
