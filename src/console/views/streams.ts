import { type Client, rowsOf, valueOf } from '../../database/database.js';
import { NotFoundError } from '../../profiles/core/errors.js';
import type { Field, Listing, ModelDetail, ModelRow, StreamDetail, StreamRow } from '../core/api.js';
import { fieldsSql } from './fields.js';

const LISTED = 200;
const LATEST_ROWS = 20;
const CONTENT_ROWS = 300;
const IN_A_GRID = { fields: 40, characters: 500 };
/** jsonb has lost the order of a model's columns, so those that say most are put first. */
const FIRST_COLUMNS = `'["condition", "label", "prediction", "feature", "value", "itemset", "count"]'`;

const STREAM = `name, state, error, source,
  rows_in::float8 AS "rowsIn", rows_out::float8 AS "rowsOut", backlog_rows::float8 AS "backlogRows",
  late_rows::float8 AS "lateRows", lost_rows::float8 AS "lostRows", shed_rows::float8 AS "shedRows"`;

const MODEL_ID = 'md5(jsonb_build_array(kind, name, output, partition)::text)';
const MODEL = `${MODEL_ID} AS id, name, kind, output, aggregate,
  CASE WHEN partition NOT IN ('[]', '{}') THEN partition::text END AS partition,
  rows::float8, tested::float8, accuracy, baseline`;

async function listing<Row>(client: Client, select: string, order: string, search = ''): Promise<Listing<Row>> {
  const rows = await rowsOf<Row & { total: number }>(
    client,
    `
    SELECT *, count(*) OVER ()::integer AS total FROM (${select}) AS found
    WHERE strpos(lower(concat_ws(' ', ${order})), lower($1)) > 0 ORDER BY ${order} LIMIT ${LISTED}`,
    [search],
  );
  return { total: rows.at(0)?.total ?? 0, rows };
}

export function listStreams(client: Client, search?: string): Promise<Listing<StreamRow>> {
  return listing(client, `SELECT ${STREAM} FROM argus.stream_status`, 'name', search);
}

export function listModels(client: Client, search?: string): Promise<Listing<ModelRow>> {
  return listing(client, `SELECT ${MODEL} FROM argus.models`, 'name, output, partition', search);
}

export async function showStream(client: Client, name: string): Promise<StreamDetail> {
  const found = (
    await rowsOf<StreamDetail & { isReadable: boolean | null }>(
      client,
      `
    SELECT ${STREAM}, query, description, output::text, has_table_privilege(output, 'SELECT') AS "isReadable"
    FROM argus.streams JOIN argus.stream_status USING (name) WHERE name = $1`,
      [name],
    )
  ).at(0);
  if (!found) throw new NotFoundError(`There is no stream named "${name}" that you may see.`);
  const { isReadable, ...stream } = found;
  if (!isReadable) return stream;
  const columns =
    '(SELECT jsonb_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0)';
  // PostgreSQL has quoted the table's name.
  const rows = await valueOf<Field[][]>(
    client,
    `
    SELECT array_to_json(ARRAY(SELECT ${fieldsSql('to_jsonb(_r.*)', columns, IN_A_GRID)}
                               FROM (TABLE ${stream.output} ORDER BY seq DESC LIMIT ${LATEST_ROWS}) AS _r))`,
    [stream.output],
  );
  return { ...stream, latest: { count: rows.length, rows } };
}

export async function showModel(client: Client, id: string): Promise<ModelDetail> {
  const model = (
    await rowsOf<ModelDetail>(
      client,
      `
    SELECT ${MODEL}, json_build_object('count', coalesce(jsonb_array_length(content), 0), 'rows', ARRAY(
      SELECT ${fieldsSql('part', FIRST_COLUMNS, IN_A_GRID)}
      FROM jsonb_array_elements(content) AS part LIMIT ${CONTENT_ROWS})) AS content
    FROM argus.models WHERE ${MODEL_ID} = $1`,
      [id],
    )
  ).at(0);
  if (!model) throw new NotFoundError('There is no such model that you may see.');
  return model;
}
