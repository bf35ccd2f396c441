import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { AlertRow } from '../../src/console/core/api.js';
import { useKeys } from '../shell/keys.js';
import { useAction } from '../shell/load.js';
import { Trouble } from '../ui/states.js';

/** Those with a prompt ask for some text first. */
const ACTIONS = [
  { action: 'acknowledge', title: 'Acknowledge', key: 'a', unless: 'acknowledged closed' },
  { action: 'assign', title: 'Assign', key: 's', prompt: 'Assign to (empty for nobody)' },
  { action: 'note', title: 'Note', key: 'n', prompt: 'Your note' },
  { action: 'close', title: 'Close', key: 'c', prompt: 'The reason for closing', unless: 'closed' },
  { action: 'reopen', title: 'Reopen', key: 'r', unless: 'new acknowledged' },
];

type Choice = (typeof ACTIONS)[number];

interface Props {
  readonly alerts: readonly Pick<AlertRow, 'id' | 'triage'>[];
  readonly role: string;
  readonly hasKeys: boolean;
  readonly onDone?: () => void;
}

export function Actions({ alerts, role, hasKeys, onDone }: Props): JSX.Element {
  const [asking, setAsking] = useState<Choice>();
  const input = useRef<HTMLInputElement>(null);
  const { send, problem, isBusy } = useAction();
  const subjects = ({ unless = '' }: Choice): string[] =>
    alerts.filter(({ triage }) => !unless.includes(triage)).map(({ id }) => id);
  const choices = ACTIONS.filter((choice) => subjects(choice).length > 0);
  const act = async (choice: Choice, text?: string): Promise<void> => {
    if (!(await send('triage', { action: choice.action, ids: subjects(choice), text }))) return;
    setAsking(undefined);
    onDone?.();
  };
  const start = (choice: Choice) => (): void => (choice.prompt ? setAsking(choice) : void act(choice));
  useKeys(Object.fromEntries(hasKeys ? choices.map((choice) => [choice.key, start(choice)]) : []));
  useLayoutEffect(() => input.current?.select(), [asking]);
  return (
    <section class="grow">
      {asking ? (
        <form
          class="row"
          onSubmit={(event) => void (event.preventDefault(), act(asking, input.current?.value))}
          onKeyDown={({ key }) => key === 'Escape' && setAsking(undefined)}
        >
          <input
            ref={input}
            class="grow"
            aria-label={asking.prompt}
            placeholder={asking.prompt}
            defaultValue={asking.action === 'assign' ? role : ''}
            required={asking.action !== 'assign'}
          />
          <button class="primary" disabled={isBusy}>
            {asking.title}
          </button>
          <button type="button" onClick={() => setAsking(undefined)}>
            Cancel
          </button>
        </form>
      ) : (
        <div class="row">
          {choices.map((choice) => (
            <button
              key={choice.key}
              class={choice.key === 'a' ? 'primary' : undefined}
              title={`Key: ${choice.key}`}
              aria-keyshortcuts={choice.key}
              onClick={start(choice)}
            >
              {choice.title}
            </button>
          ))}
        </div>
      )}
      <Trouble problem={problem} />
    </section>
  );
}
