import type { JSX } from 'preact';
import type { Field, ModelDetail, ModelRow } from '../../src/console/core/api.js';
import type { PageProps } from '../shell/page.js';
import { useGet } from '../shell/load.js';
import { link } from '../shell/route.js';
import { count, percent } from '../ui/format.js';
import { Grid } from '../ui/grid.js';
import { Facts, Panel } from '../ui/panel.js';
import { Shown } from '../ui/states.js';
import type { Column } from '../ui/table.js';
import { closeDetails, Directory } from './directory.js';

const COLUMNS: readonly Column<ModelRow>[] = [
  {
    title: 'Model',
    kind: 'title',
    cell: ({ name, output, partition }) => (
      <>
        {name}{' '}
        <span class="muted">
          {output} {partition}
        </span>
      </>
    ),
  },
  { title: 'Algorithm', kind: 'name optional', cell: ({ aggregate }) => <code>{aggregate}</code> },
  { title: 'Rows', kind: 'number', cell: ({ rows }) => count(rows) },
  { title: 'Accuracy', kind: 'number', cell: ({ accuracy }) => percent(accuracy) },
  {
    title: <span title="The accuracy of repeating the previous label">Baseline</span>,
    kind: 'number optional',
    cell: ({ baseline }) => percent(baseline),
  },
];

const MAX_INDENT = 40;

/** A tree's nodes come parents first, so setting each condition in by its depth draws the tree. */
function indented(row: readonly Field[]): Field[] {
  const depth = Math.min(Number(new Map(row).get('depth')), MAX_INDENT);
  return row.map(([name, value]) => [
    name,
    name === 'condition' && depth >= 0 ? `${'· '.repeat(depth)}${value ?? 'any row'}` : value,
  ]);
}

function ModelPanel({ id }: { id: string }): JSX.Element {
  const loaded = useGet<ModelDetail>('model', { id });
  return (
    <Panel title={loaded.value?.name ?? 'Model'} onClose={closeDetails}>
      <Shown loaded={loaded}>
        {({ name, kind, aggregate, partition, rows, tested, accuracy, baseline, content }) => (
          <>
            <Facts
              facts={[
                [
                  'Kept by',
                  kind === 'stream' ? (
                    <a href={link('streams', { id: name })}>the stream {name}</a>
                  ) : (
                    `the ${kind} ${name}`
                  ),
                ],
                ['Algorithm', aggregate],
                ['Partition', partition],
                ['Learnt from', count(rows, 'row')],
                ['Accuracy', accuracy !== null && `${percent(accuracy)} of ${count(tested, 'prediction')}`],
                ['Baseline', baseline !== null && `${percent(baseline)}, by repeating the previous label`],
              ]}
            />
            <Grid title="What it has learnt" samples={{ ...content, rows: content.rows.map(indented) }} />
          </>
        )}
      </Shown>
    </Panel>
  );
}

export function ModelsPage({ params }: PageProps): JSX.Element {
  const advice =
    'A model appears here once a stream has learnt from some rows, with a classifier or a clustering, say.';
  return (
    <Directory
      title="Models"
      params={params}
      columns={COLUMNS}
      idOf={({ id }) => id}
      advice={advice}
      details={(id) => <ModelPanel id={id} />}
    />
  );
}
