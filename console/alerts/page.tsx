import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { PageProps } from '../shell/page.js';
import { announceAction } from '../shell/changes.js';
import type { Params } from '../shell/client.js';
import { useKeys } from '../shell/keys.js';
import { link, setParams } from '../shell/route.js';
import { Search, Select, Tabs } from '../ui/controls.js';
import { count } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Empty, Shown } from '../ui/states.js';
import { Actions } from './actions.js';
import { Activity } from './activity.js';
import { AlertPanel } from './detail.js';
import { AlertList, useAlerts } from './list.js';

function Filters({ params, overview: { severities, role } }: PageProps): JSX.Element {
  const set =
    (name: string) =>
    (value: string): void =>
      setParams({ [name]: value, before: undefined });
  return (
    <>
      <Tabs
        label="State"
        value={params.state}
        choices={[
          ['', 'Open'],
          ['resolved', 'Resolved'],
          ['all', 'All'],
        ]}
        onChange={set('state')}
      />
      <Search label="Search the alerts" value={params.search} onChange={set('search')} />
      {severities.length > 0 && (
        <Select
          label="Severity"
          value={params.severity}
          choices={[['', 'Any severity'], ...severities.map((each) => [each, each] as const)]}
          onChange={set('severity')}
        />
      )}
      <Select
        label="Triage"
        value={params.triage}
        choices={[
          ['', 'Any triage'],
          ['new', 'New'],
          ['acknowledged', 'Acknowledged'],
          ['closed', 'Closed'],
        ]}
        onChange={set('triage')}
      />
      <Select
        label="Assignee"
        value={params.assignee}
        choices={[
          ['', 'Anyone'],
          [params.assignee ?? role, `For ${params.assignee ?? role}`],
        ]}
        onChange={set('assignee')}
      />
      {params.profile && (
        <button title="Show every profile's alerts" onClick={() => set('profile')('')}>
          <span class="clipped">{params.profile}</span> <Icon name="close" />
        </button>
      )}
    </>
  );
}

function Nothing({ filter, hasProfiles }: { filter: Params; hasProfiles: boolean }): JSX.Element {
  const { state, ...narrower } = filter;
  if (Object.values(narrower).some(Boolean))
    return (
      <Empty title="No alerts match">
        <a href={link('alerts')}>Clear the filters</a>
      </Empty>
    );
  if (!hasProfiles)
    return (
      <Empty title="No profiles yet">
        A profile is a query whose rows become alerts. <a href={link('editor')}>Write the first one</a>
      </Empty>
    );
  return <Empty title={`No ${state ?? ''} alerts`}>They appear here as they happen.</Empty>;
}

export function AlertsPage({ params, overview }: PageProps): JSX.Element {
  const { alert: selected, state = 'open', ...others } = params;
  const filter: Params = { ...others, state: state === 'all' ? undefined : state };
  const [isLive, setLive] = useState(true);
  const [ticked, setTicked] = useState<readonly string[]>([]);
  const loaded = useAlerts(filter, isLive);
  const { alerts = [], next } = loaded.value ?? {};
  const chosen = alerts.filter(({ id }) => ticked.includes(id));
  const tick = (ids: readonly string[], isTicked: boolean): void =>
    setTicked([...ticked.filter((id) => !ids.includes(id)), ...(isTicked ? ids : [])]);
  const toggleLive = (): void => {
    setLive(!isLive);
    // Once the list has been drawn again, and knows that it is live.
    if (!isLive) requestAnimationFrame(announceAction);
  };
  const [tone, pace] = !isLive ? ['', 'Paused'] : loaded.problem ? ['failed', 'Out of date'] : ['active', 'Live'];
  useKeys({ x: () => selected && tick([selected], !ticked.includes(selected)), p: toggleLive });
  return (
    <div class="page">
      <div class="content">
        <header>
          <h1>Alerts</h1>
          <button title="Hold the list still, or let it follow (key: p)" onClick={toggleLive}>
            <span class={`state ${tone}`}>{pace}</span>
          </button>
        </header>
        <Activity profile={params.profile} isCard />
        <div class="row">
          {chosen.length === 0 ? (
            <Filters params={params} overview={overview} />
          ) : (
            <>
              <strong>{count(chosen.length, 'alert')}</strong>
              <Actions alerts={chosen} role={overview.role} hasKeys onDone={() => setTicked([])} />
              <button onClick={() => setTicked([])}>Untick all</button>
            </>
          )}
        </div>
        <div class="card fill" key={params.before}>
          <Shown loaded={loaded}>
            {() =>
              alerts.length > 0 ? (
                <AlertList
                  alerts={alerts}
                  selected={selected}
                  showsState={state === 'all'}
                  ticked={ticked}
                  onTick={tick}
                />
              ) : (
                !loaded.isLoading && <Nothing filter={filter} hasProfiles={Object.keys(overview.profiles).length > 0} />
              )
            }
          </Shown>
          <div class="row pager">
            <span class="grow" role="status">
              {loaded.isLoading
                ? 'Searching…'
                : alerts.length > 0 && `${count(alerts.length, 'alert')}${next ? ', and older ones' : ''}`}
            </span>
            {params.before && <button onClick={() => setParams({ before: undefined }, true)}>Newest</button>}
            {next && <button onClick={() => setParams({ before: next }, true)}>Older</button>}
          </div>
        </div>
      </div>
      {selected && <AlertPanel id={selected} role={overview.role} hasKeys={chosen.length === 0} />}
    </div>
  );
}
