// What the server sends and the page reads. Ids and users' values travel as text, so no digit is lost to a float.
import type { BacktestResult } from '../../profiles/backtest/types.js';
import type { Profile, ProfileState, Strategy } from '../../profiles/core/read.js';
import type { TriageEvent, TriageState } from '../../profiles/triage.js';

/** A value after its trip through JSON. */
type Sent<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Sent<T[Key]> } : T;

export interface Problem {
  readonly message: string;
  readonly hint?: string;
  readonly line?: number;
  readonly column?: number;
}

export interface Overview {
  readonly role: string;
  readonly database: string;
  readonly running: boolean;
  readonly profiles: Partial<Record<ProfileState, number>>;
  readonly severities: readonly string[];
}

export type Field = readonly [name: string, value: string | null];

export interface AlertRow {
  readonly id: string;
  readonly profile: string;
  readonly severity: string | null;
  readonly fields: readonly Field[];
  readonly raisedAt: string;
  readonly resolvedAt: string | null;
  readonly triage: TriageState;
  readonly assignee: string | null;
}

export interface AlertPage {
  readonly alerts: readonly AlertRow[];
  /** Where to go on from. A search that ran out of time has one too, with however few alerts. */
  readonly next: string | null;
}

export interface AlertDetail extends AlertRow {
  readonly updatedAt: string;
  readonly version: number | null;
  readonly description: string | null;
  readonly history: readonly Sent<TriageEvent>[];
}

/** The alerts raised among one block of ids. */
export interface ActivityBlock {
  readonly first: string;
  readonly counts: readonly (readonly [time: number, alerts: number])[];
}

export interface Load {
  /** In milliseconds, as is the cost. */
  readonly lag: number | null;
  readonly cost: number;
  readonly openAlerts: number;
}

export interface ProfileRow extends Load {
  readonly name: string;
  readonly state: ProfileState;
  readonly strategy: Strategy | null;
  readonly severity: string | null;
  readonly error: string | null;
  /** Alerts raised in each of the last 24 hours, or null for an hour that lies past the alerts that were counted. */
  readonly hours: readonly (number | null)[];
}

export interface ProfilePage {
  readonly total: number;
  readonly profiles: readonly ProfileRow[];
}

export interface SilenceRow {
  readonly id: string;
  readonly endsAt: string;
  readonly reason: string | null;
  /** Whether it covers only the alerts with certain data. */
  readonly isPartial: boolean;
}

export type ProfileDetail = Sent<Profile> & Load & { readonly silences: readonly SilenceRow[] };

export interface Samples {
  readonly count: number;
  readonly rows: readonly (readonly Field[])[];
}

/** A line of a backtest's answer. Each adds to those before it. */
export interface BacktestNews extends Partial<
  Pick<BacktestResult, 'strategy' | 'reason' | 'key' | 'indexes' | 'days' | 'caveats'>
> {
  readonly progress?: { readonly stage: string; readonly done: number; readonly total: number };
  readonly matches?: Samples;
  readonly difference?: { readonly gained: Samples; readonly lost: Samples; readonly kept: number };
  readonly problem?: Problem;
}

export interface StateSize {
  readonly rows: number;
  readonly bytes: number;
}

export interface GraphNode {
  readonly id: string;
  readonly role: 'table' | 'step' | 'stored' | 'profiles';
  readonly title: string;
  readonly inputs: readonly string[];
  readonly details: readonly string[];
  readonly inferred: readonly string[];
  readonly rules: readonly string[];
  readonly stored: readonly { readonly reason: string; readonly size?: StateSize }[];
  readonly estimate: number;
  /** How many profiles it serves. */
  readonly profiles: number;
  readonly names: readonly string[];
}

export interface Graph {
  /** Each after its inputs. */
  readonly nodes: readonly GraphNode[];
  /** How many profiles have nodes, and how many of those are drawn. */
  readonly profiles: number;
  readonly drawn: number;
  /** Whether this is the engine's own network, and not a plan of the caller's profiles by themselves. */
  readonly isRunning: boolean;
  /** Asking again will bring more. */
  readonly isPartial: boolean;
  /** Why the profile that was asked for has no nodes. */
  readonly absence: string | null;
}

/** The first rows of a list that may be long. */
export interface Listing<Row> {
  readonly total: number;
  readonly rows: readonly Row[];
}

export interface StreamRow {
  readonly name: string;
  readonly state: ProfileState;
  readonly error: string | null;
  readonly source: string | null;
  readonly rowsIn: number;
  readonly rowsOut: number;
  readonly backlogRows: number;
  readonly lateRows: number;
  readonly lostRows: number;
  readonly shedRows: number;
}

export interface StreamDetail extends StreamRow {
  readonly query: string;
  readonly description: string | null;
  /** The table that it writes to, and the newest rows there. */
  readonly output: string | null;
  readonly latest?: Samples;
}

export interface ModelRow {
  readonly id: string;
  readonly name: string;
  readonly kind: string;
  readonly output: string;
  readonly aggregate: string;
  readonly partition: string | null;
  readonly rows: number;
  readonly tested: number;
  readonly accuracy: number | null;
  /** The accuracy of repeating the previous label. */
  readonly baseline: number | null;
}

export interface ModelDetail extends ModelRow {
  readonly content: Samples;
}
