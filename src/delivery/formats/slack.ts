import { type AlertPayload, describeRow, type WebhookPayload } from '../core/payload.js';

/** Slack splits a message of more than 4,000 characters. */
const MAX_LINE = 500;
const MAX_ROW = 2500;

function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Slack reads links and mentions between angle brackets. Its imitators also read a bare @channel. */
function escape(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/@(?=(channel|here|all|everyone)\b)/gi, '@\u200b');
}

function happening({ type, data }: AlertPayload): string {
  return `alert ${data.id} ${type.slice('alert.'.length)}`;
}

function linesOf(payload: WebhookPayload): [headline: string, ...details: string[]] {
  if (payload.type !== 'alert.summary') return [happening(payload), shorten(describeRow(payload.data.data), MAX_ROW)];
  const { raised, updated, resolved, sample } = payload.data;
  const counts = Object.entries({ raised, updated, resolved }).filter(([, count]) => count > 0);
  return [
    counts.map(([kind, count]) => `${count.toLocaleString('en')} ${kind}`).join(', '),
    ...sample.map((each) => shorten(`• ${happening(each)}: ${describeRow(each.data.data)}`, MAX_LINE)),
  ];
}

export function slackBody(payload: WebhookPayload): string {
  const { profile, severity, description } = payload.data;
  const [headline, ...details] = linesOf(payload);
  const lines = [
    `${shorten(severity ? `[${severity}] ${profile}` : profile, MAX_LINE)}: ${headline}`,
    shorten(description ?? '', MAX_LINE),
    ...details,
  ];
  return JSON.stringify({
    text: escape(lines.filter(Boolean).join('\n')),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  });
}
