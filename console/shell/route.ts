// The address holds the page and its filters, so that any view can be bookmarked and Back works.
import { useEffect, useState } from 'preact/hooks';
import { adoptToken, type Params, queryString } from './client.js';

export interface Route {
  readonly page: string;
  readonly params: Params;
}

function current(): Route {
  adoptToken();
  const [path, ...query] = location.hash.split('?');
  return {
    page: path.slice('#/'.length) || 'alerts',
    params: Object.fromEntries(new URLSearchParams(query.join('?'))),
  };
}

export function link(page: string, params: Params = {}): string {
  return `#/${page}${queryString(params)}`;
}

/** Changes some of this page's parameters. Only with `remember` does Back undo it. */
export function setParams(changes: Params, remember = false): void {
  const { page, params } = current();
  history[remember ? 'pushState' : 'replaceState'](null, '', link(page, { ...params, ...changes }));
  dispatchEvent(new Event('hashchange'));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = (): void => setRoute(current());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
