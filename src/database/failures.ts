import pg from 'pg';
import { HoldsUpOthers, PatternError } from '../../patterns/core/errors.js';
import { Unsupported } from '../../rete/core/errors.js';
import type { Client } from './database.js';

/**
 * `passing`: try again shortly. `limit`: a profile went past a limit. `query`: its SQL raised an error.
 * `slow`: it keeps the profiles that it shares a worker with waiting.
 */
export type Failure = { readonly kind: 'passing'; readonly error: pg.DatabaseError } | Fault;

export interface Fault {
  readonly kind: 'limit' | 'query' | 'slow';
  readonly error: pg.DatabaseError;
  readonly message: string;
  /** Those to blame, where the error itself says. */
  readonly profiles?: readonly number[];
  readonly isOvertime?: boolean;
}

/** A time limit. It runs by the real clock, as PostgreSQL's own limits do. */
export interface Allowance {
  readonly started: number;
  readonly milliseconds: number;
  readonly setting: string;
}

export function allow(milliseconds: number, setting: string): Allowance {
  return { started: Date.now(), milliseconds, setting };
}

export const NO_TIME_LIMIT = allow(Infinity, '');

/** Lock waits, conflicts, a full disk, and a table that has moved on. */
const PASSING = /^(55P03|40...|53[13]00|AR003)$/;
export const LOG_HAS_GAP = 'AR003';
export const TOO_MANY_CHANGES = 'AR004';
export const OUT_OF_TIME = 'AR005';
const CONFLICT = '40001';
export const CANCELLED = '57014';
export const LOCK_NOT_AVAILABLE = '55P03';

/** The engine's memory no longer agrees with the database, so it must start again whatever the cause was. */
export class LostTrack extends Error {}

export class TooSlowToShare extends Error {
  constructor(readonly profiles: readonly number[]) {
    super('it keeps other profiles waiting');
  }
}

function databaseError(code: string, message: string): pg.DatabaseError {
  return Object.assign(new pg.DatabaseError(message, 0, 'error'), { code });
}

export function limitError(message: string): pg.DatabaseError {
  return databaseError('AR001', message);
}

export function overtime({ milliseconds, setting }: Allowance): string {
  const seconds = milliseconds / 1000;
  return `it ran past the time limit of ${seconds} s; narrow the query, or raise ${setting} in argus.settings`;
}

export function overtimeError(allowance: Allowance): pg.DatabaseError {
  return databaseError(OUT_OF_TIME, overtime(allowance));
}

/** The work in hand must begin again, since its tables are no longer what they were. */
export function movedOnError(message: string): pg.DatabaseError {
  return databaseError(LOG_HAS_GAP, message);
}

export function conflictError(message: string): pg.DatabaseError {
  return databaseError(CONFLICT, message);
}

/** Runs a statement that is a transaction by itself, until it meets no row that has changed since its snapshot. */
export async function repeatOnConflict<T>(statement: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await statement();
    } catch (error) {
      if ((error as pg.DatabaseError).code !== CONFLICT) throw error;
    }
  }
}

/** Whether PostgreSQL or a user's function has refused a value. */
export function isValueError(error: unknown): boolean {
  return error instanceof pg.DatabaseError && /^(22|P0)/.test(error.code ?? '');
}

/**
 * Rethrows what no profile is to blame for. The engine then starts again from what the database holds.
 * A code does not show that the connection is lost: a foreign table raises the same for its own.
 */
export function diagnose(error: unknown, allowance?: Allowance): Failure {
  const isOvertime = allowance !== undefined && Date.now() - allowance.started >= allowance.milliseconds;
  if (error instanceof TooSlowToShare)
    return { kind: 'slow', error: limitError(error.message), message: error.message, profiles: error.profiles };
  if (error instanceof PatternError) {
    const { message, profile } = error;
    const kind = error instanceof HoldsUpOthers ? 'slow' : 'limit';
    return { kind, error: limitError(message), message, profiles: profile ? [profile] : undefined, isOvertime };
  }
  if (error instanceof Unsupported) return diagnose(limitError(`it cannot be run because of ${error.message}`));
  if (!(error instanceof pg.DatabaseError) || error.severity === 'FATAL' || error.severity === 'PANIC') throw error;
  if (error.code === CANCELLED)
    return isOvertime ? { kind: 'limit', error, message: overtime(allowance), isOvertime } : { kind: 'passing', error };
  if (PASSING.test(error.code ?? '')) return { kind: 'passing', error };
  if (error.code === 'AR001')
    return {
      kind: 'limit',
      error,
      message: error.message,
      profiles: error.detail ? [Number(error.detail)] : undefined,
    };
  if (error.code === OUT_OF_TIME) return { kind: 'limit', error, message: error.message, isOvertime: true };
  if (error.code === TOO_MANY_CHANGES) return { kind: 'limit', error, message: error.message };
  return { kind: 'query', error, message: error.message };
}

/**
 * As `diagnose`, but while the connection answers, a fault in our own code is laid to the profiles that it was
 * working on.
 */
export async function judge(client: Client, error: unknown, allowance?: Allowance): Promise<Failure> {
  if ([pg.DatabaseError, Unsupported, PatternError, TooSlowToShare, LostTrack].some((kind) => error instanceof kind))
    return diagnose(error, allowance);
  await client.query('SELECT').catch(() => Promise.reject(error as Error));
  return diagnose(databaseError('XX000', `a fault in Argus: ${(error as Error).message}`));
}
