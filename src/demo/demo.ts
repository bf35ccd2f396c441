import type { QueryConfig } from 'pg';

export interface DemoRound {
  /** Printed beside the alerts that the batch causes. */
  label: string;
  statement: QueryConfig;
}

/** Tables, the profiles that watch them, and the writes to replay. */
export interface Demo {
  introduction: string;
  schema: string;
  profiles: { name: string; description: string; query: string }[];
  batches(): Iterable<DemoRound>;
}
