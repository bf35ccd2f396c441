// The engine's planner and matcher of row patterns, on the user's connection and with the user's rights.
import pg from 'pg';
import { PatternError } from '../../../patterns/core/errors.js';
import { Feed } from '../../../patterns/feed/feed.js';
import type { Field } from '../../../patterns/plan/input.js';
import { planQuery } from '../../../patterns/plan/plan.js';
import type { KnownFacts } from '../../catalog/facts.js';
import { type Client, contextSettings, valueOf } from '../../database/database.js';
import { NO_TIME_LIMIT } from '../../database/failures.js';
import { select, PatternSession as Reader } from '../../work/feeds/matching/session.js';
import type { Planned } from '../../work/feeds/whole.js';
import { QueryError } from '../core/errors.js';
import type { Analysis } from './analysis.js';
import type { Session } from './session.js';

export type PatternAnalysis = Analysis & Required<Pick<Analysis, 'pattern'>>;
/** Applied to all the SQL that a pattern runs. */
export type Rewrite = (sql: string) => string;

const asItIs: Rewrite = (sql) => sql;
/** The default of `max_matches`, for a role that may not read the settings. */
const MAX_MATCHES = 2_000_000;

function refuse(error: unknown): never {
  throw error instanceof PatternError ? new QueryError(error.message) : error;
}

class RewritingReader extends Reader {
  constructor(
    client: Client,
    readonly rewrite: Rewrite,
    signal?: AbortSignal,
  ) {
    super(client, NO_TIME_LIMIT, undefined, () => signal?.aborted === true);
  }

  override attempt(sql: string): ReturnType<Reader['attempt']> {
    return super.attempt(this.rewrite(sql));
  }

  override rawPages(sql: string, fields: readonly Field[]): ReturnType<Reader['rawPages']> {
    return super.rawPages(this.rewrite(sql), fields);
  }
}

export async function planAsUser(
  session: Session,
  facts: KnownFacts,
  analysis: PatternAnalysis,
  rewrite = asItIs,
): Promise<Planned> {
  const reader = session.reader(contextSettings(analysis.context));
  try {
    const plan = await planQuery(
      {
        select: (sql, width) => select(reader, undefined, rewrite(sql), width),
        compile: (pure) => facts.compile(session.forCompiler(), pure),
      },
      analysis,
    );
    // Some faults show only when the automaton is built.
    for (const clause of plan.clauses) new Feed(clause.input).add(1, clause);
    return { plan, facts };
  } catch (error) {
    // Such as a constant that divides by zero.
    if (error instanceof pg.DatabaseError && error.code?.startsWith('22'))
      throw new QueryError(error.message, { code: error.code, hint: error.hint });
    return refuse(error);
  }
}

/** `limit` is the most matches that a profile may have. */
export function matching<T>(
  session: Session,
  { context }: Analysis,
  work: (reader: Reader, limit: number) => Promise<T>,
  rewrite = asItIs,
): Promise<T> {
  return session
    .read([...contextSettings(context), 'cursor_tuple_fraction = 1', 'jit = off'], async (client) => {
      const mayRead = await valueOf<boolean>(
        client,
        "SELECT pg_catalog.has_table_privilege('argus.settings', 'SELECT')",
      );
      const limit = mayRead
        ? await valueOf<number>(client, 'SELECT max_matches::float8 FROM argus.settings')
        : MAX_MATCHES;
      return work(new RewritingReader(client, rewrite, session.signal), limit);
    })
    .catch(refuse);
}
