import { type Client, valueOf } from '../../database/database.js';
import { NotFoundError } from '../../profiles/core/errors.js';
import { EXIT } from '../core/exit.js';
import { report } from '../core/output.js';
import { rowTable } from '../workflow/format.js';

type Row = Record<string, unknown>;

/** By way of JSON, so that counts are numbers. */
function select(client: Client, query: string, values?: unknown[]): Promise<Row[]> {
  return valueOf(client, `SELECT coalesce(json_agg(q), '[]') FROM (${query}) AS q`, values);
}

export async function listStreams(client: Client): Promise<void> {
  const streams = await select(client, 'SELECT * FROM argus.stream_status ORDER BY name');
  const unusual = ['late_rows', 'lost_rows', 'gaps', 'shed_rows', 'error'].filter((column) =>
    streams.some((stream) => stream[column]),
  );
  report(streams, () =>
    streams.length === 0
      ? 'No streams.'
      : rowTable(streams, ['name', 'state', 'source', 'rows_in', 'rows_out', 'backlog_rows', ...unusual]),
  );
  if (streams.some(({ state }) => state === 'failed')) process.exitCode = EXIT.failed;
}

export async function listModels(client: Client): Promise<void> {
  const models = await select(
    client,
    `
    SELECT name, output, aggregate, count(*) AS partitions, sum(rows) AS rows,
           round((sum(accuracy * tested) / nullif(sum(tested), 0))::numeric, 4) AS accuracy,
           round((sum(baseline * tested) / nullif(sum(tested), 0))::numeric, 4) AS baseline
    FROM argus.models GROUP BY 1, 2, 3 ORDER BY 1, 2`,
  );
  report(models, () => (models.length === 0 ? 'No models.' : rowTable(models)));
}

export async function showModel(client: Client, name: string): Promise<void> {
  const models = await select(client, 'SELECT * FROM argus.models WHERE name = $1 ORDER BY output, partition', [name]);
  if (models.length === 0)
    throw new NotFoundError(`There is no model named ${JSON.stringify(name)}.`, '"argus models" lists them.');
  report(models, () =>
    models
      .map(({ output, partition, content }) => {
        const rows = (content ?? []) as Row[];
        const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
        return `${String(output)} ${JSON.stringify(partition)}\n${rowTable(rows, columns)}`;
      })
      .join('\n\n'),
  );
}
