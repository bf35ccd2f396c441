import type pg from 'pg';

/** `argus.health`, with times in seconds. */
export interface Health {
  running: boolean;
  /** Since 1970, as is `last_gap`. */
  heartbeat: number | null;
  lag: number | null;
  backlog_rows: number;
  log_bytes: number;
  state_bytes: number;
  active: number;
  pending: number;
  paused: number;
  failed: number;
  last_gap: number | null;
  undelivered: number;
  delivery_lag: number;
  failing_destinations: number;
  unread_lag: number;
  slowest_reader: string | null;
  active_streams: number;
  pending_streams: number;
  paused_streams: number;
  failed_streams: number;
  repairs: number;
  repairs_by_cause: Record<string, number>;
}

export async function readHealth(pool: pg.Pool): Promise<Health> {
  const { rows } = await pool.query<{ health: Health }>(`
    SELECT to_jsonb(h) || jsonb_build_object(
             'heartbeat', extract(epoch FROM heartbeat),
             'lag', extract(epoch FROM lag),
             'delivery_lag', extract(epoch FROM delivery_lag),
             'unread_lag', extract(epoch FROM unread_lag),
             'last_gap', extract(epoch FROM last_gap)) AS health
    FROM argus.health AS h`);
  return rows[0].health;
}
