import type { JSX } from 'preact';
import type { ProfilePage, ProfileRow } from '../../src/console/core/api.js';
import type { PageProps } from '../shell/page.js';
import { useGet } from '../shell/load.js';
import { link, setParams } from '../shell/route.js';
import { Sparkline } from '../ui/chart.js';
import { Search, Tabs } from '../ui/controls.js';
import { count, duration } from '../ui/format.js';
import { Severity, State } from '../ui/labels.js';
import { Empty, Shown } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { ProfilePanel } from './detail.js';

const PAGE = 50;
const STATES = [
  ['active', 'Active'],
  ['pending', 'Pending'],
  ['paused', 'Paused'],
  ['failed', 'Failed'],
] as const;

const set =
  (name: string) =>
  (value: string): void =>
    setParams({ [name]: value, offset: undefined });

function columnsFor(order = 'name'): Column<ProfileRow>[] {
  const sorter = (by: string, text: string, title?: string): JSX.Element => (
    <button class="quiet" title={title} aria-pressed={by === order} onClick={() => set('order')(by)}>
      {text}
      {by === order && ' ↓'}
    </button>
  );
  return [
    {
      title: sorter('name', 'Name'),
      kind: 'title',
      cell: ({ name, severity }) => (
        <>
          {name} <Severity severity={severity} />
        </>
      ),
    },
    {
      title: 'State',
      kind: 'short',
      cell: ({ state, error }) => (
        <span title={error ?? undefined}>
          <State state={state} />
        </span>
      ),
    },
    {
      title: 'Strategy',
      kind: 'short optional',
      cell: ({ strategy }) => <span class={strategy === 'rerun' ? 'badge warn' : 'muted'}>{strategy}</span>,
    },
    {
      title: sorter('lag', 'Lag', 'How long its oldest unread change has waited'),
      kind: 'number',
      cell: ({ lag }) => duration(lag),
    },
    {
      title: sorter('cost', 'Cost', "Its share of the engine's time in about the last hour"),
      kind: 'number',
      cell: ({ cost }) => duration(cost),
    },
    {
      title: sorter('open', 'Open'),
      kind: 'number',
      cell: ({ name, openAlerts }) =>
        openAlerts > 0 ? <a href={link('alerts', { profile: name })}>{count(openAlerts)}</a> : 0,
    },
    {
      title: 'Last 24 h',
      kind: 'medium optional',
      cell: ({ hours }) => <Sparkline label="Alerts raised in each hour" counts={hours} />,
    },
  ];
}

export function ProfilesPage({ params: { name, ...filter }, overview }: PageProps): JSX.Element {
  const loaded = useGet<ProfilePage>('profiles', filter);
  const offset = Number(filter.offset ?? 0);
  const turn = (by: number) => (): void => setParams({ offset: String(Math.max(0, offset + by)) }, true);
  const states = STATES.map(([state, text]) => [state, `${text} ${count(overview.profiles[state] ?? 0)}`] as const);
  return (
    <div class="page">
      <div class="content">
        <header>
          <h1>Profiles</h1>
          <a class="button primary" href={link('editor')}>
            New profile
          </a>
        </header>
        <div class="row">
          <Tabs label="State" value={filter.state} choices={[['', 'All'], ...states]} onChange={set('state')} />
          <Search label="Search by name" value={filter.search} onChange={set('search')} />
        </div>
        <div class="card fill" key={offset}>
          <Shown loaded={loaded}>
            {({ profiles, total }) =>
              profiles.length === 0 ? (
                Object.keys(overview.profiles).length > 0 ? (
                  <Empty title="No profiles match">
                    <a href={link('profiles')}>Clear the filters</a>
                  </Empty>
                ) : (
                  <Empty title="No profiles yet">
                    Write one in the <a href={link('editor')}>editor</a>, or insert it into <code>argus.profiles</code>.
                  </Empty>
                )
              ) : (
                <>
                  <Table
                    label="Profiles"
                    columns={columnsFor(filter.order)}
                    rows={profiles}
                    idOf={(row) => row.name}
                    selected={name}
                    onSelect={(id) => setParams({ name: id })}
                  />
                  <div class="row pager">
                    <span class="grow">
                      {count(offset + 1)} to {count(offset + profiles.length)} of {count(total)}
                    </span>
                    {offset > 0 && <button onClick={turn(-PAGE)}>Previous</button>}
                    {offset + PAGE < total && <button onClick={turn(PAGE)}>Next</button>}
                  </div>
                </>
              )
            }
          </Shown>
        </div>
      </div>
      {name && <ProfilePanel key={name} name={name} />}
    </div>
  );
}
