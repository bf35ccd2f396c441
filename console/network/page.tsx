import type { JSX } from 'preact';
import type { Graph, GraphNode } from '../../src/console/core/api.js';
import type { PageProps } from '../shell/page.js';
import { get } from '../shell/client.js';
import { useLoad } from '../shell/load.js';
import { link, setParams } from '../shell/route.js';
import { Search } from '../ui/controls.js';
import { bytes, count } from '../ui/format.js';
import { Facts, Lines, Panel } from '../ui/panel.js';
import { Empty, Shown } from '../ui/states.js';
import { Drawing } from './drawing.js';

function NodePanel({ node }: { node: GraphNode }): JSX.Element {
  const { title, role, profiles, estimate, inferred, details, stored, rules, names } = node;
  return (
    <Panel title={title} onClose={() => setParams({ node: undefined })}>
      <Facts
        facts={[
          ['Serves', count(profiles, 'profile')],
          ['Estimated rows', role !== 'profiles' && count(estimate)],
        ]}
      />
      <Lines title="Inferred predicates" lines={inferred} />
      <Lines title={role === 'profiles' ? 'Tested for each profile' : 'Does'} lines={details} />
      <Lines
        title="Stored because"
        lines={stored.map(({ reason, size }) =>
          size ? `${reason}: ${count(size.rows, 'row')}, ${bytes(size.bytes)}` : reason,
        )}
      />
      <Lines title="Other rules" lines={rules} />
      {names.length > 0 && (
        <section>
          <h3>{names.length < profiles ? 'Some of the profiles' : 'Profiles'}</h3>
          <p class="links">
            {names.map((name) => (
              <a key={name} href={link('network', { profile: name })}>
                {name}
              </a>
            ))}
          </p>
        </section>
      )}
    </Panel>
  );
}

function Caption({ graph: { nodes, drawn, profiles, isRunning, isPartial } }: { graph: Graph }): JSX.Element {
  return (
    <p class="caption">
      {count(nodes.filter(({ role }) => role !== 'profiles').length, 'node')} for {count(drawn, 'profile')}.
      {isPartial
        ? ' Planning more…'
        : drawn < profiles && ` ${count(profiles - drawn)} more are on less shared nodes: name one to see it.`}
      {!isRunning && ' Planned from your own profiles alone, with estimated sizes.'}
    </p>
  );
}

function Nothing({ profile, absence }: { profile?: string; absence: string | null }): JSX.Element {
  if (profile !== undefined) return <Empty title="Nothing to draw">{absence}</Empty>;
  return (
    <Empty title="The network is empty">
      It has a node for each step of the profiles that run incrementally. <a href={link('editor')}>Write a profile</a>
    </Empty>
  );
}

export function NetworkPage({ params: { profile, node } }: PageProps): JSX.Element {
  const loaded = useLoad<Graph>(async (signal, show) => {
    for (;;) {
      const graph = await get<Graph>('network', { profile }, signal);
      if (!graph.isPartial) return graph;
      show(graph);
    }
  }, profile);
  const selected = loaded.value?.nodes.find(({ id }) => id === node);
  return (
    <div class="page">
      <div class="content">
        <header>
          <h1>Network</h1>
          <Search
            label="A profile's name"
            value={profile}
            onChange={(name) => setParams({ profile: name, node: undefined })}
          />
          {profile && (
            <a class="button" href={link('network')}>
              Whole network
            </a>
          )}
        </header>
        <Shown loaded={loaded}>
          {(graph) =>
            graph.nodes.length === 0 ? (
              <Nothing profile={profile} absence={graph.absence} />
            ) : (
              <>
                <Caption graph={graph} />
                <Drawing
                  nodes={graph.nodes}
                  selected={selected?.id}
                  onSelect={(id) => setParams({ node: id === node ? undefined : id })}
                />
              </>
            )
          }
        </Shown>
      </div>
      {selected && <NodePanel node={selected} />}
    </div>
  );
}
