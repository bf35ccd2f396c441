import type { Fault } from './errors.js';

/** The columns of `argus.profiles` that users set, besides the name and the query. */
export interface Settings {
  readonly backfill: boolean;
  readonly enabled: boolean;
  readonly key: readonly string[] | null;
  /** A PostgreSQL interval, such as `5 minutes`. */
  readonly every: string | null;
  readonly severity: string | null;
  readonly description: string | null;
}

/** Where a query came from, so that errors can point into the file. */
export interface Origin {
  readonly file: string;
  /** The line on which the query starts. */
  readonly line: number;
  /** Where each setting was given. */
  readonly settings?: Readonly<Partial<Record<string, Fault>>>;
}

export interface QuerySource {
  readonly query: string;
  readonly origin?: Origin;
}

export interface ProfileSpec extends QuerySource, Partial<Settings> {
  readonly name: string;
}

export const DEFAULTS: Settings = {
  severity: null,
  key: null,
  every: null,
  backfill: false,
  enabled: true,
  description: null,
};
export const SETTINGS = Object.keys(DEFAULTS) as (keyof Settings)[];
