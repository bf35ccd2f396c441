import type { JSX } from 'preact';
import type { StreamDetail, StreamRow } from '../../src/console/core/api.js';
import type { PageProps } from '../shell/page.js';
import { useGet } from '../shell/load.js';
import { link } from '../shell/route.js';
import { count } from '../ui/format.js';
import { Grid } from '../ui/grid.js';
import { State } from '../ui/labels.js';
import { Facts, Panel } from '../ui/panel.js';
import { Shown, Trouble } from '../ui/states.js';
import type { Column } from '../ui/table.js';
import { closeDetails, Directory } from './directory.js';

const COLUMNS: readonly Column<StreamRow>[] = [
  { title: 'Name', kind: 'title', cell: ({ name }) => name },
  { title: 'State', kind: 'short', cell: ({ state }) => <State state={state} /> },
  { title: 'Reads', kind: 'name optional', cell: ({ source }) => <span class="muted">{source}</span> },
  { title: 'Rows in', kind: 'number', cell: ({ rowsIn }) => count(rowsIn) },
  { title: 'Rows out', kind: 'number optional', cell: ({ rowsOut }) => count(rowsOut) },
  { title: 'Waiting', kind: 'number', cell: ({ backlogRows }) => count(backlogRows) },
];

function StreamPanel({ name }: { name: string }): JSX.Element {
  const ifAny = (rows: number): string | false => rows > 0 && count(rows);
  return (
    <Panel title={name} onClose={closeDetails}>
      <Shown loaded={useGet<StreamDetail>('stream', { name })}>
        {(stream) => (
          <>
            {stream.error && <Trouble problem={{ message: stream.error }} />}
            <Facts
              facts={[
                ['About', stream.description],
                ['Reads', stream.source],
                ['Writes', stream.output && `${count(stream.rowsOut, 'row')} to ${stream.output}`],
                ['Late rows', ifAny(stream.lateRows)],
                ['Lost rows', ifAny(stream.lostRows)],
                ['Shed rows', ifAny(stream.shedRows)],
              ]}
            />
            <pre>{stream.query}</pre>
            <a href={link('models', { search: name })}>Its models</a>
            <Grid title="Newest output" samples={stream.latest} />
          </>
        )}
      </Shown>
    </Panel>
  );
}

export function StreamsPage({ params }: PageProps): JSX.Element {
  const advice = (
    <>
      A stream aggregates or mines rows as they arrive. Insert one into <code>argus.streams</code>.
    </>
  );
  return (
    <Directory
      title="Streams"
      params={params}
      columns={COLUMNS}
      idOf={({ name }) => name}
      advice={advice}
      details={(name) => <StreamPanel key={name} name={name} />}
    />
  );
}
