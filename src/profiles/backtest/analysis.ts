import { randomUUID } from 'node:crypto';
import { literal } from '../../../common/text.js';
import { SyntaxFault } from '../../../patterns/core/errors.js';
import type { Legend } from '../../../patterns/syntax/surrogate.js';
import { translate, type Translation } from '../../../patterns/syntax/translate.js';
import { loadParser } from '../../../rete/analysis/syntax.js';
import type { Definition } from '../../catalog/definitions.js';
import { type Client, contextSettings, rowsOf, setLocal, transaction } from '../../database/database.js';
import { aggregateNames } from '../../work/feeds/whole.js';
import { blame, QueryError } from '../core/errors.js';
import { locate, placeAt, withoutMark } from '../core/locate.js';
import { noSuchProfiles } from '../core/read.js';
import type { QuerySource } from '../core/spec.js';
import { inUsersWords } from './surrogate.js';

/** What registration makes of a query. For a row pattern, that is of its surrogate. */
export interface Analysis extends Pick<Definition, 'definition' | 'columns' | 'key' | 'context' | 'opaque' | 'clock'> {
  readonly relations: readonly string[];
  readonly functions: readonly string[];
  readonly pattern?: Legend;
}

type Keyed = QuerySource & { readonly key?: Analysis['key'] };
/** `pattern` is true until the query has been translated. */
type Stored = Omit<Analysis, 'pattern'> & {
  readonly pattern?: Analysis['pattern'] | true;
  readonly context: { readonly search_path: string };
};

const ANALYSIS = "analysis || jsonb_build_object('key', key) AS analysis";

/**
 * Registers the query and rolls that back, so it passes exactly the checks of a real profile.
 * Capture starts only at a commit.
 */
async function register(client: Client, source: Keyed, setUp = '', surrogate?: Translation): Promise<Stored> {
  const name = `backtest ${randomUUID()}`;
  const insert = (): Promise<{ analysis: Stored }[]> =>
    rowsOf(client, `INSERT INTO argus.profiles (name, query, key) VALUES ($1, $2, $3) RETURNING ${ANALYSIS}`, [
      name,
      surrogate?.sql ?? source.query,
      source.key,
    ]);
  try {
    return (await transaction(client, insert, `BEGIN READ WRITE; ${setUp}`, 'ROLLBACK'))[0].analysis;
  } catch (error) {
    const standIn = surrogate && { ...surrogate, reword: inUsersWords };
    throw await locate(client, [{ ...source, name, standIn }], error, false);
  }
}

function translated(source: QuerySource, aggregates: ReadonlySet<string>): Translation {
  try {
    return translate(withoutMark(source.query), aggregates);
  } catch (error) {
    throw error instanceof SyntaxFault
      ? new QueryError(error.complaint, { ...placeAt(source, error), code: '42601' })
      : error;
  }
}

/** Does for a row pattern what the engine would, under the settings that it was registered with. */
async function complete(
  client: Client,
  source: Keyed,
  stored: Stored,
  aggregates?: ReadonlySet<string>,
): Promise<Analysis> {
  const { pattern: known, context } = stored;
  if (known !== true) return { ...stored, pattern: known };
  await loadParser();
  const translation = translated(source, aggregates ?? (await aggregateNames(client)));
  const setUp = `${setLocal(contextSettings(context))}
    SELECT pg_catalog.set_config('search_path', ${literal(context.search_path)}, true)`;
  return { ...(await register(client, source, setUp, translation)), pattern: translation.legend };
}

/** A caller with many queries gives the names of the database's aggregates. */
export async function analyzeQuery(client: Client, source: Keyed, aggregates?: ReadonlySet<string>): Promise<Analysis> {
  return complete(client, source, await register(client, source), aggregates);
}

export async function analysisOf(client: Client, profile: string): Promise<Analysis> {
  const found = (
    await rowsOf<Keyed & { analysis: Stored }>(
      client,
      `SELECT query, key, ${ANALYSIS} FROM argus.profiles WHERE name = $1`,
      [profile],
    )
  ).at(0);
  if (!found) throw noSuchProfiles([profile]);
  return complete(client, found, found.analysis).catch((error: unknown) => {
    throw blame(error, { profile });
  });
}
