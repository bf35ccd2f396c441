import type { Problem } from '../../src/console/core/api.js';

export type Params = Record<string, string | undefined>;

const TOKEN = 'argus-token';

export class RequestError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

/** The link has the token in its fragment, which is never sent anywhere. It is taken out of the address at once. */
export function adoptToken(): void {
  const token = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!token) return;
  localStorage.setItem(TOKEN, token);
  history.replaceState(null, '', '#/alerts');
}

export function queryString(params: Params): string {
  const text = new URLSearchParams(
    Object.entries(params).filter((pair): pair is [string, string] => Boolean(pair[1])),
  ).toString();
  return text && `?${text}`;
}

async function request(path: string, init: RequestInit): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN) ?? ''}`, 'content-type': 'application/json' };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch(() => {
    throw new RequestError({
      message: 'The console cannot be reached.',
      hint: 'Check that "argus ui" is still running.',
    });
  });
  if (!response.ok) throw new RequestError((await response.json()) as Problem);
  return response;
}

export async function get<T>(path: string, params: Params = {}, signal?: AbortSignal): Promise<T> {
  return (await (await request(path + queryString(params), { signal })).json()) as T;
}

export async function post(path: string, body: unknown): Promise<void> {
  await request(path, { method: 'POST', body: JSON.stringify(body) });
}

/** Reads an answer that has one JSON value to a line, as it comes. */
export async function* postForLines<T>(path: string, body: unknown, signal: AbortSignal): AsyncGenerator<T> {
  const response = await request(path, { method: 'POST', body: JSON.stringify(body), signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) yield JSON.parse(line) as T;
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof RequestError
    ? error.problem
    : { message: error instanceof Error ? error.message : String(error) };
}
