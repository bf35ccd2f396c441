import type { JSX } from 'preact';
import type { ProfileDetail } from '../../src/console/core/api.js';
import { useAction } from '../shell/load.js';
import { moment } from '../ui/format.js';
import { Trouble } from '../ui/states.js';

const DURATIONS = ['1 hour', '8 hours', '1 day', '7 days'];

export function Silences({ profile: { name, silences } }: { profile: ProfileDetail }): JSX.Element {
  const { send, problem, isBusy } = useAction();
  return (
    <section>
      <h3>Silence notifications</h3>
      {silences.map(({ id, endsAt, reason, isPartial }) => (
        <p key={id} class="row">
          <span class="grow">
            {isPartial ? 'Some are silenced' : 'Silenced'} until {moment(endsAt)} <span class="muted">{reason}</span>
          </span>
          <button disabled={isBusy} onClick={() => void send('end-silence', { id })}>
            End
          </button>
        </p>
      ))}
      <div class="row">
        {DURATIONS.map((duration) => (
          <button key={duration} disabled={isBusy} onClick={() => void send('silence', { profile: name, duration })}>
            {duration}
          </button>
        ))}
      </div>
      <Trouble problem={problem} />
    </section>
  );
}
