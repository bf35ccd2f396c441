import pg from 'pg';
import { Unsupported } from '../../rete/errors.js';

/** `passing`: try again shortly. `limit`: a profile went past a limit. `query`: its SQL raised an error. */
export type Failure =
  | { readonly kind: 'passing'; readonly error: Error }
  | { readonly kind: 'limit' | 'query'; readonly error: pg.DatabaseError; readonly message: string; readonly profile?: number };

export interface Allowance {
  readonly started: number;
  readonly milliseconds: number;
  readonly setting: string;
}

/** Lock waits, conflicts, a full disk, and a table that has moved on. */
const PASSING = /^(55P03|40...|53[13]00|AR003)$/;
const CONNECTION_LOST = /^(08...|57P0.|25P03)$/;

export function limitError(message: string): pg.DatabaseError {
  return Object.assign(new pg.DatabaseError(message, 0, 'error'), { code: 'AR001' });
}

/** Rethrows what no profile is to blame for. The engine then starts again from what the database holds. */
export function diagnose(error: unknown, allowance?: Allowance): Failure {
  if (error instanceof Unsupported) return diagnose(limitError(`it cannot be run because of ${error.message}`));
  if (!(error instanceof pg.DatabaseError) || error.severity === 'FATAL' || CONNECTION_LOST.test(error.code ?? '')) throw error;
  if (error.code === '57014') {
    if (!allowance || Date.now() - allowance.started < allowance.milliseconds) return { kind: 'passing', error };
    const message = `it ran past the time limit of ${allowance.milliseconds / 1000} s; narrow the query, or raise ${allowance.setting} in argus.settings`;
    return { kind: 'limit', error, message };
  }
  if (PASSING.test(error.code ?? '')) return { kind: 'passing', error };
  if (error.code === 'AR001') return { kind: 'limit', error, message: error.message, profile: error.detail ? Number(error.detail) : undefined };
  return { kind: 'query', error, message: error.message };
}
