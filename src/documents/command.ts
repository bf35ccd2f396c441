import { open } from 'node:fs/promises';
import { QueryError } from '../profiles/core/errors.js';
import { type JsonLoadOptions, loadJson, type LoadProgress, loadXml } from './load.js';
import { DocumentError } from './tokens.js';

const LOADERS = { xml: loadXml, json: loadJson };
export type Format = keyof typeof LOADERS;

const PROGRESS_MS = 2000;

function describe({ bytes, tokens }: LoadProgress): string {
  return `${tokens.toLocaleString('en-US')} tokens from ${bytes.toLocaleString('en-US')} bytes`;
}

/** What `argus load-xml` and `argus load-json` do. */
export async function loadAndReport(
  databaseUrl: string,
  format: Format,
  file: string,
  options: JsonLoadOptions & { json?: boolean },
): Promise<void> {
  const source = file === '-' ? process.stdin : (await open(file)).createReadStream();
  let progress: LoadProgress | undefined;
  const timer = setInterval(
    () =>
      console.error(progress ? `Read ${describe(progress)}.` : 'Waiting for input, or for another load of this table.'),
    PROGRESS_MS,
  );
  try {
    const result = await LOADERS[format](databaseUrl, source, {
      ...options,
      onProgress: (latest) => (progress = latest),
    });
    console.log(
      options.json
        ? JSON.stringify({ table: options.table, ...result })
        : `Loaded ${describe(result)} into ${options.table}, starting at idx ${result.firstIdx}.`,
    );
  } catch (error) {
    if (!(error instanceof DocumentError)) throw error;
    throw new QueryError(`${file === '-' ? 'standard input' : file}, ${error.message} Nothing was loaded.`);
  } finally {
    clearInterval(timer);
  }
}
