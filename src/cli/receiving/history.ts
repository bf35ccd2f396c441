import type { Client } from '../../database/database.js';
import { type HistoryFilter, listAttempts, listWithheld } from '../../delivery/deliveries.js';
import { report } from '../core/output.js';
import { table } from '../workflow/format.js';

export async function attempts(client: Client, filter: HistoryFilter): Promise<void> {
  const tried = await listAttempts(client, filter);
  report(tried, () =>
    tried.length === 0
      ? 'No attempts.'
      : table([
          ['at', 'destination', 'profile', 'alert', 'kind', 'attempt', 'status', 'error', 'next'],
          ...tried.map((a) => [
            a.at,
            a.destination,
            a.profile,
            a.alertId,
            a.kind,
            a.attempt,
            a.status,
            a.error,
            a.dueAt,
          ]),
        ]),
  );
}

export async function withheld(client: Client, filter: HistoryFilter): Promise<void> {
  const messages = await listWithheld(client, filter);
  report(messages, () =>
    messages.length === 0
      ? 'Nothing was withheld.'
      : table([
          ['at', 'destination', 'profile', 'alert', 'kind', 'reason', 'until', 'silence', 'summary'],
          ...messages.map((m) => [
            m.at,
            m.destination,
            m.profile,
            m.alertId,
            m.kind,
            m.reason,
            m.until,
            m.silenceId,
            m.summaryId,
          ]),
        ]),
  );
}
