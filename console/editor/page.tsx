import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ProfileDetail } from '../../src/console/core/api.js';
import type { PageProps } from '../shell/page.js';
import { get } from '../shell/client.js';
import { useAction, useLoad } from '../shell/load.js';
import { link } from '../shell/route.js';
import { Empty, Shown, Trouble } from '../ui/states.js';
import { useBacktest } from './backtest.js';
import { Code } from './code.js';
import { type Draft, listOf, useDraft } from './draft.js';
import { Results } from './results.js';

function Editor({ profile, onDiscard }: { profile?: ProfileDetail; onDiscard: () => void }): JSX.Element {
  const { draft, isChanged, change, discard } = useDraft(profile);
  const { news, start, stop } = useBacktest();
  const saving = useAction();
  const [wasSaved, setSaved] = useState(false);
  const problem = wasSaved ? saving.problem : news?.problem;
  // A column's name may hold a comma, so a key that was not touched is not parsed.
  const key = draft.key === profile?.key?.join(', ') ? profile.key : listOf(draft.key);

  const run = (): void => {
    setSaved(false);
    start({ query: draft.query, key, time: listOf(draft.time), against: profile?.name });
  };
  const save = async (): Promise<void> => {
    setSaved(true);
    if (!(await saving.send('profile', { ...draft, key, replace: profile !== undefined }))) return;
    discard();
    location.assign(link('profiles', { name: draft.name }));
  };
  const field = (name: Exclude<keyof Draft, 'backfill'>, label: string, example: string): JSX.Element => (
    <label class={name === 'description' ? 'grow' : undefined}>
      {label}
      <input
        value={draft[name]}
        placeholder={example}
        required={name === 'name'}
        spellcheck={false}
        onInput={({ currentTarget }) => change({ [name]: currentTarget.value })}
      />
    </label>
  );
  return (
    <div class="content">
      <header>
        <h1>{profile ? `Edit ${profile.name}` : 'New profile'}</h1>
        {isChanged && (
          <button onClick={() => confirm('Discard your changes?') && (discard(), onDiscard())}>Discard</button>
        )}
        <button class="primary" form="settings" disabled={saving.isBusy}>
          Save
        </button>
      </header>
      <form id="settings" class="form" onSubmit={(event) => void (event.preventDefault(), save())}>
        {!profile && field('name', 'Name', 'large_wire')}
        {field('severity', 'Severity', 'none')}
        {field('key', 'Key columns', 'automatic')}
        {field('every', 'Report every', 'at each change')}
        {field('description', 'Description', 'for whoever gets the alert')}
      </form>
      <Code initial={draft.query} problem={problem} onChange={(query) => change({ query })} onRun={run} />
      <form class="row" onSubmit={(event) => (event.preventDefault(), run())}>
        <button title="Ctrl-Enter or ⌘-Enter">Backtest</button>
        <input
          aria-label="Time column"
          placeholder="Time column, to replay"
          value={draft.time}
          onInput={({ currentTarget }) => change({ time: currentTarget.value })}
        />
        {news?.progress && (
          <>
            {news.progress.total > 1 ? <progress max={news.progress.total} value={news.progress.done} /> : <progress />}
            <span class="muted" role="status">
              {news.progress.stage}…
            </span>
            <button type="button" onClick={stop}>
              Stop
            </button>
          </>
        )}
        <label class="end">
          <input
            type="checkbox"
            checked={draft.backfill}
            onChange={({ currentTarget }) => change({ backfill: currentTarget.checked })}
          />{' '}
          Backfill: also alert on what already matches
        </label>
      </form>
      <Trouble problem={problem} />
      <div class="card fill">
        {news?.strategy || news?.matches ? (
          <Results news={news} />
        ) : (
          <Empty title="Try it before you save it">
            A backtest shows what the query matches. It stores nothing and sends nothing.
          </Empty>
        )}
      </div>
    </div>
  );
}

export function EditorPage({ params: { name } }: PageProps): JSX.Element {
  const [discards, setDiscards] = useState(0);
  const loaded = useLoad(
    async (signal) => ({
      profile: name === undefined ? undefined : await get<ProfileDetail>('profile', { name }, signal),
    }),
    name,
    false,
  );
  return (
    <div class="page">
      <Shown loaded={loaded}>
        {({ profile }) => (
          <Editor
            key={`${discards} ${profile?.name ?? ''}`}
            profile={profile}
            onDiscard={() => setDiscards(discards + 1)}
          />
        )}
      </Shown>
    </div>
  );
}
