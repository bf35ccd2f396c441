import { useEffect, useRef, useState } from 'preact/hooks';
import type { Problem } from '../../src/console/core/api.js';
import { announceAction, watchChanges } from './changes.js';
import { get, type Params, post, problemOf } from './client.js';

export interface Loaded<T> {
  /** While new inputs are loading, this is still the answer to the old ones. */
  readonly value?: T;
  readonly problem?: Problem;
  readonly isLoading: boolean;
}

/** `show` displays a partial answer, the first time round. */
type Loader<T> = (signal: AbortSignal, show: (partial: T) => void) => Promise<T>;

/** A view rests this many times as long as it took to load, so that an open tab cannot keep the database busy. */
const REST = 9;

/** Loads a value, and loads it again after each change for as long as `isLive`. */
export function useLoad<T>(load: Loader<T>, inputs: unknown, isLive = true): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({ isLoading: true });
  const latest = useRef({ load, isLive });
  latest.current = { load, isLive };
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const update = (change: Loaded<T>): void =>
      void (signal.aborted || setLoaded(({ value }) => ({ value, ...change })));
    update({ isLoading: true });
    void (async () => {
      for (let isFirst = true; !signal.aborted; isFirst = false) {
        const [untilChange, started] = [watchChanges(), performance.now()];
        if (isFirst || latest.current.isLive) {
          await latest.current
            .load(signal, (value) => isFirst && update({ value, isLoading: true }))
            .then(
              (value) => update({ value, isLoading: false }),
              (error: unknown) =>
                update({ problem: problemOf(error), isLoading: false, ...(isFirst && { value: undefined }) }),
            );
        }
        await untilChange((performance.now() - started) * REST);
      }
    })();
    return () => leaving.abort();
  }, [JSON.stringify(inputs)]);
  return loaded;
}

export function useGet<T>(path: string, params: Params = {}): Loaded<T> {
  return useLoad((signal) => get<T>(path, params, signal), [path, params]);
}

export interface Action {
  readonly problem?: Problem;
  readonly isBusy: boolean;
  /** Resolves to whether it succeeded. */
  readonly send: (path: string, body: unknown) => Promise<boolean>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'send'>>({ isBusy: false });
  const send: Action['send'] = async (path, body) => {
    setState({ isBusy: true });
    const problem = await post(path, body).then(() => undefined, problemOf);
    setState({ isBusy: false, problem });
    announceAction();
    return !problem;
  };
  return { ...state, send };
}
