import type { Status } from '../support/database.js';
import type { Profile } from './population.js';

export interface Failure {
  seed: number;
  round: number;
  problem: string;
  profile?: Profile;
  status?: Status;
  missing?: string[];
  extra?: string[];
}

const ROWS_SHOWN = 4;

export function describeFailure({ seed, round, problem, profile, status, missing = [], extra = [] }: Failure) {
  const rows = (label: string, all: string[]) =>
    all.length > 0 && `${label} ${all.length}: ${all.slice(0, ROWS_SHOWN).join(' ')}`;
  return [
    `seed ${seed}, round ${round}: ${problem}`,
    profile && `${profile.name} (${profile.zone}): ${profile.sql}`,
    status && [status.state, status.strategy, status.reason, status.error].filter(Boolean).join(' | '),
    rows('missing', missing),
    rows('extra', extra),
  ]
    .filter(Boolean)
    .join('\n  ');
}

/** What any number of trials have found. */
export class Report {
  readonly failures: Failure[] = [];
  profiles = 0;
  profilesWithRows = 0;
  comparisons = 0;
  comparisonsWithRows = 0;
  comparisonsWithSilentRows = 0;
  /** Those with both silent rows and alerts. */
  mixedComparisons = 0;
  readonly #constructs: string[] = [];
  readonly #matched = new WeakSet<Profile>();

  constructor(private readonly onFailure?: (failure: Failure) => void) {}

  registered({ constructs }: Profile) {
    this.profiles++;
    this.#constructs.push(...constructs);
  }

  compared(profile: Profile, rows: number, silent = 0) {
    this.comparisons++;
    if (silent > 0) this.comparisonsWithSilentRows++;
    if (silent > 0 && silent < rows) this.mixedComparisons++;
    if (rows === 0) return;
    this.comparisonsWithRows++;
    if (!this.#matched.has(profile)) this.profilesWithRows++;
    this.#matched.add(profile);
  }

  failed(failure: Failure) {
    this.failures.push(failure);
    this.onFailure?.(failure);
  }

  summary() {
    const reasons = this.failures.flatMap(({ status }) =>
      status?.strategy === 'rerun' ? [String(status.reason)] : [],
    );
    return [
      'Profiles by construct:',
      ...tally(this.#constructs),
      `${this.profiles} profiles, ${this.profilesWithRows} of them with rows at some time`,
      `${this.comparisons} comparisons, ${this.comparisonsWithRows} of them with rows`,
      `${this.comparisonsWithSilentRows} with silent rows, ${this.mixedComparisons} of those with alerts too`,
      `${reasons.length} rerun`,
      ...tally(reasons),
      `${this.failures.length} failures`,
      ...tally(this.failures.map(({ problem }) => problem.split('\n')[0])),
    ].join('\n');
  }
}

function tally(names: string[]) {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([name, count]) => `${String(count).padStart(8)}  ${name}`);
}
