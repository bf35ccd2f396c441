import type { JSX } from 'preact';
import type { AlertPage, AlertRow } from '../../src/console/core/api.js';
import { get, type Params } from '../shell/client.js';
import { type Loaded, useLoad } from '../shell/load.js';
import { setParams } from '../shell/route.js';
import { Ago, Severity, State, Value } from '../ui/labels.js';
import { type Column, Table } from '../ui/table.js';

const PAGE = 100;

/** The server gives up on a long search and says where it got to, so a page may take several requests. */
export function useAlerts(filter: Params, isLive: boolean): Loaded<AlertPage> {
  return useLoad(
    async (signal, show) => {
      const alerts: AlertRow[] = [];
      for (let { before } = filter; ;) {
        const { alerts: more, next } = await get<AlertPage>(
          'alerts',
          { ...filter, before, limit: String(PAGE - alerts.length) },
          signal,
        );
        alerts.push(...more);
        if (next === null || alerts.length === PAGE) return { alerts, next };
        show({ alerts: [...alerts], next: null });
        before = next;
      }
    },
    filter,
    isLive,
  );
}

export function Triage({ alert: { triage, assignee } }: { alert: AlertRow }): JSX.Element {
  return (
    <>
      {triage !== 'new' && <span class={triage === 'closed' ? 'badge' : 'badge shared'}>{triage}</span>}{' '}
      <span class="muted">{assignee}</span>
    </>
  );
}

const COLUMNS: readonly Column<AlertRow>[] = [
  { title: 'Raised', kind: 'time', cell: ({ raisedAt }) => <Ago time={raisedAt} /> },
  { title: 'Profile', kind: 'name', cell: ({ profile }) => profile },
  { title: 'Severity', kind: 'time', cell: ({ severity }) => <Severity severity={severity} /> },
  {
    title: 'Data',
    kind: 'rest',
    cell: ({ fields }) => (
      <span class="fields">
        {fields.map(([name, value]) => (
          <span key={name}>
            <i>{name}</i> <Value value={value} />
          </span>
        ))}
      </span>
    ),
  },
  { title: 'Triage', kind: 'medium', cell: (alert) => <Triage alert={alert} /> },
];

const STATE: Column<AlertRow> = {
  title: 'State',
  kind: 'short optional',
  cell: ({ resolvedAt }) => <State state={resolvedAt ? 'resolved' : 'open'} />,
};

interface Props {
  readonly alerts: readonly AlertRow[];
  readonly selected?: string;
  readonly showsState: boolean;
  readonly ticked: readonly string[];
  readonly onTick: (ids: readonly string[], isTicked: boolean) => void;
}

export function AlertList({ alerts, selected, showsState, ticked, onTick }: Props): JSX.Element {
  const box = (label: string, ids: readonly string[]): JSX.Element => (
    <input
      type="checkbox"
      aria-label={label}
      tabIndex={ids.length > 1 ? 0 : -1}
      checked={ids.every((id) => ticked.includes(id))}
      onChange={({ currentTarget }) => onTick(ids, currentTarget.checked)}
    />
  );
  const pick: Column<AlertRow> = {
    title: box(
      'Tick all',
      alerts.map(({ id }) => id),
    ),
    kind: 'pick',
    cell: ({ id }) => box(`Tick alert ${id}`, [id]),
  };
  const columns = [pick, ...COLUMNS, ...(showsState ? [STATE] : [])];
  return (
    <Table
      label="Alerts"
      columns={columns}
      rows={alerts}
      idOf={({ id }) => id}
      selected={selected}
      onSelect={(alert) => setParams({ alert })}
    />
  );
}
