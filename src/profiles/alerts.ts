import { type Client, rowsOf } from '../database/database.js';
import { NotFoundError } from './core/errors.js';
import { parseRow, type Row } from './core/rows.js';
import type { AlertId, TriageState } from './triage.js';

export interface TriagedAlert {
  readonly id: string;
  readonly profile: string;
  /** The version of the profile that raised it. */
  readonly version: number;
  readonly severity: string | null;
  readonly data: Row;
  readonly raisedAt: Date;
  readonly resolvedAt: Date | null;
  readonly state: TriageState;
  readonly assignee: string | null;
  readonly reason: string | null;
  readonly notes: number;
}

/** By default, the alerts that are neither resolved nor closed. */
export interface AlertFilter {
  readonly ids?: readonly AlertId[];
  readonly profile?: string;
  readonly severity?: string;
  readonly state?: TriageState;
  readonly assignee?: string;
  /** Resolved and closed ones too. */
  readonly all?: boolean;
  /** Only those with a lower id, for the next page. */
  readonly before?: AlertId;
  /** The default is 50. */
  readonly limit?: number;
}

type Unparsed = Omit<TriagedAlert, 'data' | 'raisedAt' | 'resolvedAt'> & {
  data: string;
  raisedAt: string;
  resolvedAt: string | null;
};

/** Newest first. */
export async function listAlerts(
  client: Client,
  { ids, profile, severity, state, assignee, all = false, before, limit = 50 }: AlertFilter = {},
): Promise<TriagedAlert[]> {
  const rows = await rowsOf<Unparsed>(
    client,
    `
    SELECT a.id, a.profile, a.version, (SELECT severity FROM argus.profiles p WHERE p.id = a.profile_id), a.data::text,
           to_json(a.raised_at) AS "raisedAt", to_json(a.resolved_at) AS "resolvedAt",
           coalesce(t.state, 'new') AS state, t.assignee, t.reason, coalesce(t.notes, 0) AS notes
    FROM argus.alerts a LEFT JOIN argus.triage t ON t.alert_id = a.id
    WHERE ($1::text IS NULL OR a.profile = $1)
      AND ($2::text IS NULL OR a.profile IN (SELECT name FROM argus.profiles WHERE lower(severity) = lower($2)))
      AND ($3::text IS NULL OR t.state = $3 OR ($3 = 'new' AND t.state IS NULL))
        AND ($4::text IS NULL OR t.assignee = $4)
      AND ($5::bigint IS NULL OR a.id < $5) AND ($6::bigint[] IS NULL OR a.id = ANY ($6))
      AND ($7 OR (a.resolved_at IS NULL AND ($3 IS NOT NULL OR t.state IS DISTINCT FROM 'closed')))
    ORDER BY a.id DESC LIMIT $8`,
    [profile, severity, state, assignee, before?.toString(), ids?.map(String), all, limit],
  );
  return rows.map((row) => ({
    ...row,
    data: parseRow(row.data),
    raisedAt: new Date(row.raisedAt),
    resolvedAt: row.resolvedAt === null ? null : new Date(row.resolvedAt),
  }));
}

export async function showAlert(client: Client, id: AlertId): Promise<TriagedAlert> {
  const found = await listAlerts(client, { ids: [id], all: true });
  if (found.length === 0) throw new NotFoundError(`There is no alert ${id} that you may see.`);
  return found[0];
}
