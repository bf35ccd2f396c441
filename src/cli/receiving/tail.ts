import { type AlertEvent, subscribe } from '../../delivery/subscribe.js';
import { describeError } from '../core/errors.js';
import { isJson, printable } from '../core/output.js';
import { stopSignal, unlessStopped } from '../core/signals.js';
import { instant } from '../workflow/format.js';
import type { FilterFlags } from './options.js';

export interface TailFlags extends FilterFlags {
  consumer?: string;
  after?: number;
  follow: boolean;
  limit?: number;
}

function asJson({ seq, alertId, profile, severity, kind, at, json }: AlertEvent): string {
  return printable(`${JSON.stringify({ seq, alertId, profile, severity, kind, at }).slice(0, -1)},"data":${json}}`);
}

function asText({ alertId, profile, severity, kind, at, json }: AlertEvent): string {
  return printable(
    `${instant(at)}  ${kind.padEnd(8)}  ${profile}${severity ? ` [${severity}]` : ''}  #${alertId}  ${json}`,
  ).replaceAll('\n', '\\n');
}

/**
 * Resolves once the line has left this process, so that a consumer moves past only what was really printed.
 * False if the reader has gone.
 */
function print(line: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(`${line}\n`, (error) => resolve(!error)));
}

export async function tail(url: string, { profile, severity, limit = Infinity, ...options }: TailFlags): Promise<void> {
  const format = isJson() ? asJson : asText;
  const after = options.after ?? (options.follow || options.consumer !== undefined ? undefined : 0);
  const stop = new AbortController();
  void stopSignal().then(() => stop.abort());
  let isTroubled = false;
  const onInterruption = (error: Error): void => {
    if (!isTroubled) console.error(`argus: reconnecting: ${describeError(error)}`);
    isTroubled = true;
  };
  const events = await unlessStopped(
    subscribe(url, { ...options, after, profiles: profile, severities: severity, signal: stop.signal, onInterruption }),
  );
  if (options.follow) console.error('Waiting for alerts. Press Ctrl-C to stop.');
  let printed = 0;
  for await (const event of events) {
    isTroubled = false;
    if (!(await print(format(event)))) break;
    if (++printed >= limit) stop.abort();
  }
}
