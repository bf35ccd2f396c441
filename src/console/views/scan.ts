// Reads the alerts in blocks of ids, newest first, so that no statement's work grows with the table.
import { type Client, valueOf } from '../../database/database.js';

const BLOCK = 50_000n;
const ABOVE_ALL = '9223372036854775807';

export interface Scope {
  readonly profile?: string;
  readonly state?: 'open' | 'resolved';
}

/** The ids from `first` up to, but not including, `before`. */
export interface Block {
  readonly first: string;
  readonly before: string;
}

/** Collects a statement's parameters. */
export class Parameters {
  readonly values: unknown[] = [];

  add(value: unknown, type: string): string {
    return `$${this.values.push(value)}::${type}`;
  }

  within(column: string, { first, before }: Block): string {
    return `${column} >= ${this.add(first, 'bigint')} AND ${column} < ${this.add(before, 'bigint')}`;
  }
}

/** The alerts `a` of a scope that pass the conditions; with a limit, only the newest. */
export function scanSql(
  parameters: Parameters,
  { profile, state }: Scope,
  columns: string,
  conditions: readonly string[],
  limit?: number,
): string {
  const states = `CAST('{${state ? state === 'open' : 'true,false'}}' AS boolean[])`;
  // Written with ANY, a column stays in the ORDER BY, which rules out a walk down the primary key through everybody's
  // alerts.
  const [outer, column, keys] =
    profile === undefined
      ? [
          `argus.alert_owners o, unnest(${states}) AS is_open,`,
          'a.owner',
          'a.owner = ANY (ARRAY[o.owner]) AND (a.resolved_at IS NULL) = is_open',
        ]
      : [
          '',
          'a.profile',
          `a.profile = ANY (ARRAY[${parameters.add(profile, 'text')}, NULL]) ` +
            `AND (a.resolved_at IS NULL) = ANY (${states})`,
        ];
  const newest = `a.id DESC LIMIT ${limit ?? 'ALL'}`;
  const found = `SELECT a.* FROM ${outer} LATERAL (SELECT ${columns} FROM argus.alerts a
    WHERE ${[keys, ...conditions].join(' AND ')} ORDER BY ${column} DESC, ${newest}) AS a`;
  return limit ? `${found} ORDER BY ${newest}` : found;
}

/**
 * The next block down that may hold an alert of the scope.
 * Blocks start at fixed ids, so a page can keep what it has read.
 */
export async function nextBlock(
  client: Client,
  { profile, state }: Scope,
  before = ABOVE_ALL,
): Promise<Block | undefined> {
  const parameters = new Parameters();
  // A profile's index does not know the state, so a search for one could be long.
  const scope = profile === undefined ? { state } : { profile };
  const top = await valueOf<string | undefined>(
    client,
    scanSql(parameters, scope, 'a.id', [`a.id < ${parameters.add(before, 'bigint')}`], 1),
    parameters.values,
  );
  return top === undefined
    ? undefined
    : { first: String(BigInt(top) - (BigInt(top) % BLOCK)), before: String(BigInt(top) + 1n) };
}
