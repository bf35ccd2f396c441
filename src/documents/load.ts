import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { TextDecoder } from 'node:util';
import { from as copyFrom } from 'pg-copy-streams';
import { withClient } from '../database/database.js';
import { JsonParser } from './json.js';
import { claimTable } from './table.js';
import { checkLength, DocumentError, type DocumentParser, Fault, TokenWriter } from './tokens.js';
import { XmlParser } from './xml.js';

/** A readable stream, or any other sequence of chunks. */
export type DocumentSource = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

export interface LoadProgress {
  readonly bytes: number;
  readonly tokens: number;
}

export interface LoadResult extends LoadProgress {
  /** The tokens were numbered from here on. In digits, as `pg` gives a bigint. */
  readonly firstIdx: string;
}

export interface LoadOptions {
  /** Written as in SQL, with or without a schema. */
  readonly table: string;
  /** Of the chunks that are bytes. UTF-8 by default. */
  readonly encoding?: string;
  readonly onProgress?: (progress: LoadProgress) => void;
}

export interface JsonLoadOptions extends LoadOptions {
  /** The element that a top-level value becomes. `json` by default. */
  readonly root?: string;
}

/** Larger chunks are cut to this, so that neither memory nor the checks on limits depend on the caller's chunks. */
const PIECE = 64 * 1024;

function decode(decoder: TextDecoder, bytes?: Uint8Array): string {
  try {
    return decoder.decode(bytes, { stream: bytes !== undefined });
  } catch {
    throw new Fault(
      `What follows is not valid ${decoder.encoding}. Save the document as UTF-8, or name its encoding, ` +
        `as in --encoding latin1 or --encoding utf-16.`,
    );
  }
}

async function load(
  databaseUrl: string,
  source: DocumentSource,
  options: LoadOptions,
  createParser: (tokens: TokenWriter) => DocumentParser,
): Promise<LoadResult> {
  const decoder = new TextDecoder(options.encoding ?? 'utf-8', { fatal: true });
  const utf8 = new TextDecoder();
  // A stream can fail while we wait for our turn. Reading it then reports the error.
  if (source instanceof Readable) source.on('error', () => undefined);
  // Closing the connection rolls back whatever did not reach COMMIT.
  return withClient(databaseUrl, 'load', async (client) => {
    await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
    const { target, lastIdx } = await claimTable(client, options.table);
    const tokens = new TokenWriter(lastIdx);
    const parser = createParser(tokens);
    let bytes = 0;

    async function* rows(): AsyncIterable<string> {
      try {
        for await (const chunk of source) {
          const data = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
          bytes += data.length;
          for (let start = 0; start < data.length; start += PIECE) {
            parser.write(decode(typeof chunk === 'string' ? utf8 : decoder, data.subarray(start, start + PIECE)));
            checkLength(parser.heldBack);
            yield tokens.take();
            // A source in memory never waits, and would keep the event loop from hearing the server.
            await setImmediate();
          }
          options.onProgress?.({ bytes, tokens: tokens.count });
        }
        parser.write(decode(decoder));
        parser.end();
        yield tokens.take();
      } catch (error) {
        throw error instanceof Fault ? new DocumentError(parser.position, error.message) : error;
      }
    }

    const copy = client.query(copyFrom(`COPY ${target} FROM STDIN (ENCODING 'UTF8')`));
    // Not `pipeline`: it destroys a COPY that the server has refused, at which the library throws out of any caller's
    // reach.
    const input = Readable.from(rows(), { objectMode: false });
    await Promise.all([finished(input), finished(input.pipe(copy))]).finally(() => input.destroy());
    await client.query('COMMIT');
    return { bytes, tokens: tokens.count, firstIdx: String(lastIdx + 1n) };
  });
}

/** Appends an XML document to a token table, whole or not at all. */
export function loadXml(databaseUrl: string, source: DocumentSource, options: LoadOptions): Promise<LoadResult> {
  return load(databaseUrl, source, options, (tokens) => new XmlParser(tokens));
}

/** As `loadXml`, for JSON or JSON Lines. */
export function loadJson(databaseUrl: string, source: DocumentSource, options: JsonLoadOptions): Promise<LoadResult> {
  return load(databaseUrl, source, options, (tokens) => new JsonParser(tokens, options.root ?? 'json'));
}
