import { type Client, valueOf } from '../../database/database.js';
import { type AlertFilter, listAlerts, showAlert, type TriagedAlert } from '../../profiles/alerts.js';
import { noSuchProfiles } from '../../profiles/core/read.js';
import { triageHistory } from '../../profiles/triage.js';
import { report } from '../core/output.js';
import { fields, signed, table } from './format.js';

export { acknowledge, assign, close, note, reopen } from '../../profiles/triage.js';

const IS_KNOWN = `SELECT EXISTS (SELECT FROM argus.profiles WHERE name = $1) OR EXISTS (
    SELECT FROM argus.profile_changes WHERE profile = $1) OR EXISTS (SELECT FROM argus.alerts WHERE profile = $1)`;

/** An alert's id is a number in JSON, as it is in `argus tail` and in webhooks. */
function asJson(alert: TriagedAlert): object {
  return { ...alert, id: Number(alert.id) };
}

function alertTable(alerts: readonly TriagedAlert[]): string {
  return table([
    ['id', 'profile', 'severity', 'raised', 'state', 'assignee', 'data'],
    ...alerts.map((a) => [
      a.id,
      a.profile,
      a.severity,
      a.raisedAt,
      a.resolvedAt ? `${a.state}, resolved` : a.state,
      a.assignee,
      a.data,
    ]),
  ]);
}

export async function list(client: Client, filter: AlertFilter): Promise<void> {
  const alerts = await listAlerts(client, filter);
  // A misspelt name must not look like a quiet profile.
  const { profile } = filter;
  if (alerts.length === 0 && profile !== undefined && !(await valueOf<boolean>(client, IS_KNOWN, [profile])))
    throw noSuchProfiles([profile]);
  const more = alerts.length === filter.limit ? `\nFor older ones, add --before ${alerts[alerts.length - 1].id}.` : '';
  report(alerts.map(asJson), () => (alerts.length === 0 ? 'No alerts.' : alertTable(alerts) + more));
}

export async function show(client: Client, id: string): Promise<void> {
  const alert = await showAlert(client, id);
  const history = await triageHistory(client, id);
  const { profile, version, severity, raisedAt: raised, resolvedAt: resolved, state, assignee, reason, data } = alert;
  report({ ...asJson(alert), history }, () =>
    [
      fields({ id, profile, version, severity, raised, resolved, state, assignee, reason, data }),
      table(history.map((event) => [signed(event), event.action, event.detail])),
    ]
      .join('\n\n')
      .trimEnd(),
  );
}

/** Shows what has become of some alerts. */
export async function showAfter(client: Client, ids: readonly string[], acting: Promise<void>): Promise<void> {
  await acting;
  const alerts = await listAlerts(client, { ids, all: true, limit: ids.length });
  report(alerts.map(asJson), () => alertTable(alerts));
}
