import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { Problem } from '../../src/console/core/api.js';
import type { Loaded } from '../shell/load.js';

/** What an enclosing view already reports. When the database is away, every part of the page fails alike. */
const Reported = createContext<Problem | undefined>(undefined);

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Trouble({ problem }: { problem?: Problem }): JSX.Element | null {
  if (!problem) return null;
  const { message, hint, line, column } = problem;
  return (
    <div class="trouble" role="alert">
      <strong>
        {line ? `Line ${line}, column ${column}: ` : ''}
        {message}
      </strong>
      {hint && <p>{hint}</p>}
    </div>
  );
}

export function LoadTrouble({ problem }: { problem?: Problem }): JSX.Element | null {
  return useContext(Reported)?.message === problem?.message ? null : <Trouble problem={problem} />;
}

/** What was loaded, under the reason why it could not be brought up to date, if there is one. */
export function Shown<T>({
  loaded: { value, problem },
  children,
}: {
  loaded: Loaded<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  const reported = useContext(Reported);
  return (
    <>
      <LoadTrouble problem={problem} />
      <Reported.Provider value={problem ?? reported}>
        {value === undefined
          ? !problem && (
              <p class="loading" role="status">
                Loading…
              </p>
            )
          : children(value)}
      </Reported.Provider>
    </>
  );
}
