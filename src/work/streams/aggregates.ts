// The aggregates that an engine knows: the built-in ones, and those in the operator's modules.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Aggregate } from '../../../mining/core/aggregate.js';

const KINDS = ['number', 'text', 'feature', 'items', 'time'];

export function moduleUrl(module: string | URL): string {
  return module instanceof URL || module.startsWith('file:') ? String(module) : pathToFileURL(resolve(module)).href;
}

/** Node 20 cannot load TypeScript by itself, but tsx can if it is installed. */
async function importModule(url: string): Promise<object> {
  try {
    return (await import(url)) as object;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_UNKNOWN_FILE_EXTENSION') throw error;
    const loader = await import('tsx/esm/api').catch(() =>
      Promise.reject(new Error('this Node cannot run TypeScript; install tsx, or compile the module to JavaScript')),
    );
    return (await loader.tsImport(url, import.meta.url)) as object;
  }
}

function complaint({ name, parameters, returns }: Partial<Aggregate>): string | undefined {
  if (typeof name !== 'string' || !/^[a-z_][a-z0-9_]*$/.test(name))
    return 'its name must be small letters, digits and underscores';
  if (!Array.isArray(parameters) || !parameters.every(({ kind }: { kind: string }) => KINDS.includes(kind)))
    return `each of its parameters needs a kind: ${KINDS.join(', ')}`;
  return returns ? undefined : 'it does not say what it returns';
}

async function aggregatesIn(url: string): Promise<Aggregate[]> {
  try {
    const exported: unknown[] = Object.values(await importModule(url)).flat();
    const aggregates = [...new Set(exported)].filter(
      (value): value is Aggregate => typeof (value as Partial<Aggregate> | null)?.prepare === 'function',
    );
    if (aggregates.length === 0) throw new Error('it exports none; export what defineAggregate returns');
    for (const aggregate of aggregates)
      if (complaint(aggregate)) throw new Error(`"${aggregate.name}": ${complaint(aggregate)}`);
    return aggregates;
  } catch (cause) {
    throw new Error(`Could not load the aggregates in ${url}: ${(cause as Error).message}`, { cause });
  }
}

export async function loadAggregates(urls: readonly string[]): Promise<Aggregate[]> {
  const { BUILT_IN } = await import('../../../mining/built-in.js');
  const all = [...BUILT_IN, ...(await Promise.all(urls.map(aggregatesIn))).flat()];
  const twin = all.find(({ name }, i) => all.findIndex((other) => other.name === name) !== i);
  if (twin) throw new Error(`Two aggregates are named "${twin.name}". Rename yours.`);
  return all;
}
