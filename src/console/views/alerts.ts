import { type Client, rowsOf } from '../../database/database.js';
import { NotFoundError } from '../../profiles/core/errors.js';
import { type TriageEvent, triageHistory, type TriageState } from '../../profiles/triage.js';
import type { AlertDetail, AlertPage, AlertRow } from '../core/api.js';
import { fieldsSql } from './fields.js';
import { type Block, nextBlock, Parameters, scanSql, type Scope } from './scan.js';

export interface AlertFilter extends Scope {
  readonly severity?: string;
  readonly triage?: TriageState;
  readonly assignee?: string;
  /** Part of the data or of the profile's name, in any case. */
  readonly search?: string;
}

/** A search answers with what it has after this long, and the page asks for the rest. */
const SEARCH_MS = 150;
const IN_A_LIST = { fields: 12, characters: 120 };
const IN_DETAIL = { fields: 1664, characters: 20_000 };

function rowsSql(size: typeof IN_A_LIST, more = ''): string {
  return `SELECT a.id, a.profile, p.severity, ${fieldsSql('a.data', `p.analysis -> 'columns'`, size)} AS fields,
    a.raised_at AS "raisedAt", a.resolved_at AS "resolvedAt",
      coalesce(t.state, 'new') AS triage, t.assignee ${more}
    FROM argus.alerts a LEFT JOIN argus.profiles p ON p.id = a.profile_id LEFT JOIN argus.triage t ON t.alert_id = a.id
    WHERE a.id = ANY ($1) ORDER BY a.id DESC`;
}

/** Under IS, a subquery is run once and hashed, whatever the statistics say. */
function conditionsOf(
  parameters: Parameters,
  { severity, triage, assignee, search }: AlertFilter,
  block: Block,
): string[] {
  const text = (value: string): string => parameters.add(value, 'text');
  const triaged = (test: string): string =>
    `(a.id IN (SELECT alert_id FROM argus.triage WHERE ${parameters.within('alert_id', block)} AND ${test}))`;
  // Folding case by the rules of a locale takes most of a search's time, and ASCII needs none of them.
  const collation = /^\p{ASCII}*$/u.test(search ?? '') ? 'COLLATE "C"' : '';
  const holds = (column: string, part: string): string =>
    `strpos(lower(${column} ${collation}), lower(${text(part)} ${collation})) > 0`;
  return [
    parameters.within('a.id', block),
    severity && `(a.profile_id IN (SELECT id FROM argus.profiles WHERE severity = ${text(severity)})) IS TRUE`,
    triage &&
      (triage === 'new' ? `${triaged(`state <> 'new'`)} IS FALSE` : `${triaged(`state = ${text(triage)}`)} IS TRUE`),
    assignee && `${triaged(`assignee = ${text(assignee)}`)} IS TRUE`,
    search && `(${holds('a.profile', search)} OR ${holds('a.data::text', JSON.stringify(search).slice(1, -1))})`,
  ].filter((condition): condition is string => Boolean(condition));
}

/** Newest first. */
export async function listAlerts(
  client: Client,
  filter: AlertFilter,
  limit: number,
  before?: string,
): Promise<AlertPage> {
  const deadline = Date.now() + SEARCH_MS;
  const ids: string[] = [];
  let block = await nextBlock(client, filter, before);
  // One alert more than is asked for tells whether there is another page.
  while (block) {
    const parameters = new Parameters();
    const found = await rowsOf<{ id: string }>(
      client,
      scanSql(parameters, filter, 'a.id', conditionsOf(parameters, filter, block), limit + 1 - ids.length),
      parameters.values,
    );
    ids.push(...found.map(({ id }) => id));
    if (ids.length > limit) break;
    block = await nextBlock(client, filter, block.first);
    if (Date.now() > deadline) break;
  }
  return {
    alerts: await rowsOf<AlertRow>(client, rowsSql(IN_A_LIST), [ids.slice(0, limit)]),
    next: ids.length > limit ? ids[limit - 1] : (block?.before ?? null),
  };
}

export async function showAlert(
  client: Client,
  id: string,
): Promise<Omit<AlertDetail, 'history'> & { history: TriageEvent[] }> {
  const alert = (
    await rowsOf<AlertDetail>(client, rowsSql(IN_DETAIL, ', a.updated_at AS "updatedAt", a.version, p.description'), [
      [id],
    ])
  ).at(0);
  if (!alert) throw new NotFoundError(`There is no alert ${id} that you may see.`);
  return { ...alert, history: await triageHistory(client, id) };
}
