import { type Client, transaction } from '../../database/database.js';
import {
  addDestination,
  amendDestination,
  type DestinationSettings,
  listDestinations,
  type NewDestination,
  removeDestination,
  retryDestination,
  testDestination,
  unmetFilters,
  updateDestination,
} from '../../delivery/destinations.js';
import { QueryError } from '../../profiles/core/errors.js';
import { EXIT } from '../core/exit.js';
import { printable, report } from '../core/output.js';
import { table } from '../workflow/format.js';
import type { FilterFlags, NoiseFlags } from './options.js';

interface SettingFlags
  extends FilterFlags, NoiseFlags, Pick<DestinationSettings, 'url' | 'secret' | 'timeout' | 'resend' | 'concurrency'> {
  event?: DestinationSettings['events'];
  header?: string[];
  label?: string[];
}

export type AddFlags = SettingFlags & Pick<NewDestination, 'kind' | 'backfill'>;

export interface SetFlags extends SettingFlags {
  all?: true;
  enable?: true;
  disable?: true;
}

/** The error does not quote the text, which may be a secret. */
function pairs(flag: string, texts: string[] | undefined, separator: string): Record<string, string> | undefined {
  return (
    texts &&
    Object.fromEntries(
      texts.map((text) => {
        const at = text.indexOf(separator);
        if (at < 1) throw new QueryError(`a ${flag} has no name`, { hint: `Write it as NAME${separator}VALUE.` });
        return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
      }),
    )
  );
}

function settingsOf({ profile, severity, event, header, label, storm, ...same }: SettingFlags): DestinationSettings {
  return {
    ...same,
    profiles: profile,
    severities: severity,
    events: event,
    storm: storm === false ? 0 : storm,
    headers: pairs('--header', header, ':'),
    labels: pairs('--label', label, '='),
  };
}

async function warnOfUnmetFilters(client: Client, name: string): Promise<void> {
  for (const filter of await unmetFilters(client, name))
    console.error(printable(`argus: no profile has ${filter} yet`));
}

export async function add(client: Client, name: string, given: string | undefined, flags: AddFlags): Promise<void> {
  const url = given ?? process.env.ARGUS_DESTINATION_URL;
  if (url === undefined)
    throw new QueryError('a destination needs a URL', { hint: 'Give it after the name, or in ARGUS_DESTINATION_URL.' });
  const { secret } = await addDestination(client, { ...settingsOf(flags), name, url });
  report(
    { name, action: 'created', secret },
    () =>
      `created ${name}` +
      (secret === null || flags.secret !== undefined ? '' : `\nIts requests are signed with the secret ${secret}`),
  );
  await warnOfUnmetFilters(client, name);
}

export async function set(client: Client, name: string, { all, enable, disable, ...flags }: SetFlags): Promise<void> {
  const { headers, labels, ...settings } = {
    ...settingsOf(flags),
    ...(all && { profiles: null, severities: null }),
    enabled: disable ? false : enable,
  };
  const amends = headers !== undefined || labels !== undefined;
  await transaction(client, async () => {
    if (amends) await amendDestination(client, name, { headers, labels });
    if (!amends || Object.values(settings).some((setting) => setting !== undefined))
      await updateDestination(client, name, settings);
  });
  report({ name, action: 'updated' }, () => `updated ${name}`);
  await warnOfUnmetFilters(client, name);
}

export async function remove(client: Client, name: string, flags: { force?: boolean }): Promise<void> {
  await removeDestination(client, name, flags);
  report({ name, action: 'removed' }, () => `removed ${name}`);
}

export async function retry(client: Client, name: string): Promise<void> {
  await retryDestination(client, name);
  report({ name, action: 'retried' }, () => `The failed messages of ${name} are due now.`);
}

export async function list(client: Client): Promise<void> {
  const destinations = await listDestinations(client);
  report(destinations, () =>
    destinations.length === 0
      ? 'No destinations.'
      : table([
          ['name', 'kind', 'state', 'profiles', 'severities', 'unread', 'waiting', 'pending', 'last success', 'error'],
          ...destinations.map((d) => [
            d.name,
            d.kind,
            d.state,
            d.profiles?.join(', '),
            d.severities?.join(', '),
            d.unread,
            d.waiting,
            d.pending,
            d.lastSuccess,
            d.error,
          ]),
        ]),
  );
}

export async function test(client: Client, name: string): Promise<void> {
  const answer = await testDestination(client, name);
  report(answer, () =>
    answer.error === null
      ? `${name} accepted the test with HTTP ${answer.status}.`
      : `${name} did not accept the test: ${answer.error}`,
  );
  if (answer.error !== null) process.exitCode = EXIT.failed;
}
