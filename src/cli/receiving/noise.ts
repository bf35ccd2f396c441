import type { Client } from '../../database/database.js';
import { listNoiseRules, type NoiseRule, removeNoiseRule, setNoiseRule } from '../../delivery/noise-rules.js';
import { addSilence, endSilence, listSilences, type Silence, type SilenceOptions } from '../../delivery/silences.js';
import { report } from '../core/output.js';
import { table } from '../workflow/format.js';
import type { NoiseFlags } from './options.js';

function silenceTable(silences: readonly Silence[]): string {
  return table([
    ['id', 'profile', 'match', 'starts', 'ends', 'owner', 'reason'],
    ...silences.map((s) => [s.id, s.profile, s.match, s.startsAt, s.endsAt, s.owner, s.reason]),
  ]);
}

function ruleTable(rules: readonly NoiseRule[]): string {
  return table([
    ['profile', 'hold', 'cooldown', 'storm', 'owner'],
    ...rules.map((r) => [r.profile, r.hold, r.cooldown, r.storm, r.owner]),
  ]);
}

export async function silence(client: Client, options: SilenceOptions): Promise<void> {
  const added = await addSilence(client, options);
  report(added, () => silenceTable([added]));
}

export async function showSilences(client: Client, flags: { expired?: boolean }): Promise<void> {
  const silences = await listSilences(client, flags);
  report(silences, () => (silences.length === 0 ? 'No silences.' : silenceTable(silences)));
}

export async function unsilence(client: Client, id: number): Promise<void> {
  report(await endSilence(client, id), () => `ended silence ${id}`);
}

export async function setRule(client: Client, profile: string, { storm, ...waits }: NoiseFlags): Promise<void> {
  const rule = await setNoiseRule(client, profile, { ...waits, storm: storm === false ? null : storm });
  report(rule, () => ruleTable([rule]));
}

export async function showRules(client: Client): Promise<void> {
  const rules = await listNoiseRules(client);
  report(rules, () => (rules.length === 0 ? 'No noise rules.' : ruleTable(rules)));
}

export async function removeRule(client: Client, profile: string): Promise<void> {
  await removeNoiseRule(client, profile);
  report({ profile, action: 'removed' }, () => `removed the noise rule for ${profile}`);
}
