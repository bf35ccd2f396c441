import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { describeError, failureOf } from '../../cli/core/errors.js';
import { NotFoundError, QueryError } from '../../profiles/core/errors.js';
import type { Problem } from '../core/api.js';

export class Refusal extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** By SQLSTATE or its class. */
const STATUSES: Partial<Record<string, ContentfulStatusCode>> = {
  '42501': 403,
  P0002: 404,
  '22': 400,
  '23': 409,
  '54': 400,
  '55': 409,
  '08': 503,
  '28': 503,
  '53': 503,
  '57': 503,
};

function statusOf(error: unknown): ContentfulStatusCode {
  if (error instanceof Refusal) return error.status;
  if (error instanceof NotFoundError) return 404;
  if (error instanceof QueryError) return 400;
  const { code = '' } = failureOf(error);
  return STATUSES[code] ?? STATUSES[code.slice(0, 2)] ?? (code === 'ECONNREFUSED' ? 503 : 500);
}

export function problemOf(error: unknown): Problem {
  if (error instanceof QueryError)
    return { message: error.message, hint: error.hint, line: error.line, column: error.column };
  const [message, ...remedy] = describeError(error).split('\n');
  return { message, hint: remedy.join('\n') };
}

export function answerProblem(error: unknown, c: Context): Response {
  return c.json(problemOf(error), statusOf(error));
}
