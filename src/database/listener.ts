// A connection that listens for notifications, and is opened again whenever it is lost, until it is closed.
import { type Client, clientConfig, ignore } from './database.js';
import { WatchedClient } from './watched-client.js';

const RECONNECT_MS = 1000;

export interface ListenerOptions {
  /** What each channel calls. All are also called on connecting, to make up for whatever was missed. */
  readonly channels: Readonly<Record<string, () => void>>;
  /** SQL to run on each new connection. */
  readonly setup?: string;
  /** Told once of each connection that is lost or cannot be made. */
  readonly onLoss?: (error: Error) => void;
}

export class Listener {
  #current: { client: WatchedClient; ready: Promise<Client> } | undefined;
  #reconnection: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(
    readonly databaseUrl: string,
    readonly role: string,
    readonly options: ListenerOptions,
  ) {}

  /** Starts listening in the background, unless it has started or been closed. */
  start(): void {
    this.connection().catch(ignore);
  }

  /** The connection, which may be used for queries too, once it is listening. It is opened now if there is none. */
  connection(): Promise<Client> {
    if (this.#isClosed) return Promise.reject(new Error('the listener is closed'));
    if (!this.#current) {
      clearTimeout(this.#reconnection);
      const client = new WatchedClient(clientConfig(this.databaseUrl, this.role));
      this.#current = { client, ready: this.#listen(client) };
    }
    return this.#current.ready;
  }

  /** Gives up the present connection, if there is one, as lost. */
  reset(cause: Error): void {
    if (!this.#current) return;
    void this.#current.client.end();
    this.#current = undefined;
    this.#reconnection = setTimeout(() => this.start(), RECONNECT_MS);
    this.options.onLoss?.(cause);
  }

  async close(): Promise<void> {
    const client = this.#current?.client;
    this.#isClosed = true;
    this.#current = undefined;
    clearTimeout(this.#reconnection);
    await client?.end();
  }

  async #listen(client: WatchedClient): Promise<Client> {
    const { channels, setup } = this.options;
    const lose = (error: Error): void => {
      if (this.#current?.client === client) this.reset(error);
    };
    client.on('error', lose).on('notification', ({ channel }) => channels[channel]?.());
    try {
      const connected = await client.connect();
      if (setup) await connected.query(setup);
      for (const channel of Object.keys(channels)) await connected.query(`LISTEN ${client.escapeIdentifier(channel)}`);
    } catch (error) {
      lose(error as Error);
      throw error;
    }
    for (const notify of Object.values(channels)) notify();
    return client;
  }
}
