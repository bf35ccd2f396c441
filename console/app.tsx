import type { ComponentType, JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Overview } from '../src/console/core/api.js';
import { AlertsPage } from './alerts/page.js';
import { ProfilesPage } from './profiles/page.js';
import { ModelsPage } from './streams/models.js';
import { StreamsPage } from './streams/streams.js';
import { count } from './ui/format.js';
import { Icon, type IconName } from './ui/icon.js';
import { Empty, Shown } from './ui/states.js';
import { followChanges } from './shell/changes.js';
import { useKeys } from './shell/keys.js';
import { useGet, useLoad } from './shell/load.js';
import type { PageProps } from './shell/page.js';
import { link, useRoute } from './shell/route.js';
import { toggleTheme, useTheme } from './shell/theme.js';

type Page = ComponentType<PageProps>;

/** The pages with large libraries are fetched when they are first opened. */
function later(load: () => Promise<Page>): Page {
  return (props) => <Shown loaded={useLoad(load, [], false)}>{(Loaded) => <Loaded {...props} />}</Shown>;
}

const PAGES: readonly { name: IconName; title: string; View: Page }[] = [
  { name: 'alerts', title: 'Alerts', View: AlertsPage },
  { name: 'profiles', title: 'Profiles', View: ProfilesPage },
  { name: 'editor', title: 'Editor', View: later(async () => (await import('./editor/page.js')).EditorPage) },
  { name: 'network', title: 'Network', View: later(async () => (await import('./network/page.js')).NetworkPage) },
  { name: 'streams', title: 'Streams', View: StreamsPage },
  { name: 'models', title: 'Models', View: ModelsPage },
];

function Connection({ overview: { running, role, database } }: { overview: Overview }): JSX.Element {
  return (
    <div class="connection">
      <span class={`state ${running ? 'active' : 'failed'}`}>{running ? 'Engine running' : 'No engine'}</span>
      <span title="The database">{database}</span>
      <span title="The role whose rights the console has">as {role}</span>
    </div>
  );
}

export function App(): JSX.Element {
  const { page, params } = useRoute();
  const theme = useTheme();
  const loaded = useGet<Overview>('overview');
  const shown = PAGES.find(({ name }) => name === page);
  const failed = loaded.value?.profiles.failed;
  useEffect(() => void followChanges(), []);
  useEffect(() => void (document.title = `${shown?.title ?? 'Not found'} · Argus`), [shown]);
  useKeys(Object.fromEntries(PAGES.map(({ name }, i) => [i + 1, () => location.assign(link(name))])));
  return (
    <>
      <nav aria-label="Pages">
        <div class="brand">
          <img src="/icon.svg" alt="" /> Argus
        </div>
        {PAGES.map(({ name, title }, i) => (
          <a
            key={name}
            href={link(name)}
            aria-current={name === page ? 'page' : undefined}
            aria-keyshortcuts={String(i + 1)}
          >
            <Icon name={name} /> {title}
            {name === 'profiles' && failed ? <span class="badge bad">{count(failed)} failed</span> : null}
          </a>
        ))}
        <button class="quiet" onClick={toggleTheme}>
          <Icon name="theme" /> {theme === 'dark' ? 'Light' : 'Dark'} theme
        </button>
        {loaded.value && !loaded.problem && <Connection overview={loaded.value} />}
      </nav>
      <main>
        <Shown loaded={loaded}>
          {(overview) => (
            <>
              {!overview.running && !loaded.problem && (
                <p class="banner" role="status">
                  No engine is running, so alerts are not up to date. Start one with <code>argus run</code>.
                </p>
              )}
              {shown ? (
                <shown.View params={params} overview={overview} />
              ) : (
                <Empty title="There is no such page">
                  <a href={link('alerts')}>Go to the alerts</a>
                </Empty>
              )}
            </>
          )}
        </Shown>
      </main>
    </>
  );
}
