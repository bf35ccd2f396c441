import type { JSX } from 'preact';
import type { ProfileDetail } from '../../src/console/core/api.js';
import { Activity } from '../alerts/activity.js';
import { useAction, useGet } from '../shell/load.js';
import { link, setParams } from '../shell/route.js';
import { count, duration } from '../ui/format.js';
import { Ago, Severity, State } from '../ui/labels.js';
import { Facts, Panel } from '../ui/panel.js';
import { Shown, Trouble } from '../ui/states.js';
import { Silences } from './silences.js';

const closePanel = (): void => setParams({ name: undefined });

function Switches({ profile: { name, enabled } }: { profile: ProfileDetail }): JSX.Element {
  const { send, problem, isBusy } = useAction();
  const act = (action: string): Promise<boolean> => send('switch', { action, names: [name] });
  const remove = async (): Promise<void> => {
    if (confirm(`Remove the profile "${name}"? Its alerts will be resolved and kept.`) && (await act('remove')))
      closePanel();
  };
  return (
    <section>
      <div class="row">
        <a class="button primary" href={link('editor', { name })}>
          Edit
        </a>
        <a class="button" href={link('network', { profile: name })}>
          Network
        </a>
        <button disabled={isBusy} onClick={() => void act(enabled ? 'pause' : 'resume')}>
          {enabled ? 'Pause' : 'Resume'}
        </button>
        <button class="danger end" disabled={isBusy} onClick={() => void remove()}>
          Remove
        </button>
      </div>
      <Trouble problem={problem} />
    </section>
  );
}

export function ProfilePanel({ name }: { name: string }): JSX.Element {
  return (
    <Panel title={name} onClose={closePanel}>
      <Shown loaded={useGet<ProfileDetail>('profile', { name })}>
        {(profile) => (
          <>
            <Switches profile={profile} />
            {profile.error && <Trouble problem={{ message: profile.error }} />}
            <Facts
              facts={[
                ['About', profile.description],
                ['State', <State state={profile.state} />],
                ['Severity', profile.severity && <Severity severity={profile.severity} />],
                ['Strategy', profile.reason ? `${profile.strategy}: ${profile.reason}` : profile.strategy],
                ['Lag', profile.lag !== null && duration(profile.lag)],
                ['Cost', `${duration(profile.cost)} in the last hour`],
                ['Open alerts', <a href={link('alerts', { profile: name })}>{count(profile.openAlerts)}</a>],
                ['Silent matches', profile.suppressed > 0 && count(profile.suppressed)],
                ['Key', profile.keyInUse?.join(', ')],
                ['Every', profile.every],
                ['Owner', profile.owner],
              ]}
            />
            <Activity profile={name} />
            <Silences profile={profile} />
            <section>
              <h3>Versions</h3>
              {profile.versions.map(({ version, query, actor, at }) => (
                <details key={version} open={version === profile.version}>
                  <summary>
                    Version {version}, by {actor}, <Ago time={at} />
                  </summary>
                  <pre>{query}</pre>
                </details>
              ))}
            </section>
          </>
        )}
      </Shown>
    </Panel>
  );
}
