// Prometheus Alertmanager's API v2.
// It knows an alert by its labels, so they hold only what never changes while one is open.
import { type AlertPayload, describeRow, textOf } from '../core/payload.js';

const PATH = '/api/v2/alerts';
/** An open alert outlives this many intervals between sends, as it does with Prometheus. */
const LIFETIMES = 4;

/** The server's address is enough. */
export function alertmanagerUrl(address: string): URL {
  const url = new URL(address);
  const path = url.pathname.replace(/\/$/, '');
  url.pathname = path.endsWith(PATH) ? path : path + PATH;
  return url;
}

/** Names are limited to ASCII letters, digits and _, so two columns may come to the same one. */
function columnAnnotations(row: AlertPayload['data']['data']): Record<string, string> {
  const annotations: Record<string, string> = {};
  for (const [column, value] of Object.entries(row)) {
    let name = `data_${column.replace(/\W/g, '_')}`;
    while (name in annotations) name += '_';
    annotations[name] = textOf(value);
  }
  return annotations;
}

export function alertmanagerBody(
  payloads: readonly AlertPayload[],
  labels: Record<string, string>,
  resendMs: number,
): string {
  return JSON.stringify(
    payloads.map(({ data: alert }) => {
      // It refuses an alert that ends before it starts, which a clock that differs from the database's could bring
      // about.
      const start = Date.parse(alert.raised_at);
      const end =
        alert.resolved_at === null
          ? Math.max(start, Date.now()) + LIFETIMES * resendMs
          : Math.max(start, Date.parse(alert.resolved_at));
      return {
        labels: {
          ...labels,
          ...(alert.severity ? { severity: alert.severity } : {}),
          alertname: alert.profile,
          alert_id: String(alert.id),
        },
        annotations: {
          summary: describeRow(alert.data),
          description: alert.description ?? undefined,
          ...columnAnnotations(alert.data),
        },
        startsAt: new Date(start),
        endsAt: new Date(end),
      };
    }),
  );
}
