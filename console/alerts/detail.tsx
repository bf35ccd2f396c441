import type { JSX } from 'preact';
import type { AlertDetail } from '../../src/console/core/api.js';
import { useGet } from '../shell/load.js';
import { link, setParams } from '../shell/route.js';
import { moment } from '../ui/format.js';
import { Ago, Severity, State, Value } from '../ui/labels.js';
import { Facts, Panel } from '../ui/panel.js';
import { Shown } from '../ui/states.js';
import { Actions } from './actions.js';
import { Triage } from './list.js';

function History({ history }: Pick<AlertDetail, 'history'>): JSX.Element {
  return (
    <section>
      <h3>History</h3>
      {history.length === 0 ? (
        <p class="muted">Nobody has acted on it yet.</p>
      ) : (
        <ol class="history">
          {history.map(({ action, actor, at, detail }, i) => (
            <li key={i}>
              <strong>{actor}</strong> {action} <Ago time={at} />
              <p>{detail}</p>
            </li>
          ))}
        </ol>
      )}
    </section>
  );
}

/** The actions are for the alert that is selected, even while the one before it is still on show. */
export function AlertPanel({ id, role, hasKeys }: { id: string; role: string; hasKeys: boolean }): JSX.Element {
  return (
    <Panel title={`Alert ${id}`} onClose={() => setParams({ alert: undefined })}>
      <Shown loaded={useGet<AlertDetail>('alert', { id })}>
        {(alert) => (
          <>
            <Actions
              key={id}
              alerts={[alert.id === id ? alert : { id, triage: 'new' }]}
              role={role}
              hasKeys={hasKeys}
            />
            <Facts
              facts={[
                [
                  'Profile',
                  <>
                    <a href={link('profiles', { name: alert.profile })}>{alert.profile}</a>{' '}
                    <span class="muted">{alert.version && `version ${alert.version}`}</span>
                  </>,
                ],
                ['About', alert.description],
                ['Severity', alert.severity && <Severity severity={alert.severity} />],
                ['State', <State state={alert.resolvedAt ? 'resolved' : 'open'} />],
                ['Triage', (alert.triage !== 'new' || alert.assignee) && <Triage alert={alert} />],
                ['Raised', moment(alert.raisedAt)],
                [
                  alert.resolvedAt ? 'Resolved' : 'Updated',
                  alert.updatedAt !== alert.raisedAt && moment(alert.updatedAt),
                ],
              ]}
            />
            <section class="data">
              <h3>Data</h3>
              <Facts facts={alert.fields.map(([name, value]) => [name, <Value value={value} />])} />
            </section>
            <History history={alert.history} />
          </>
        )}
      </Shown>
    </Panel>
  );
}
