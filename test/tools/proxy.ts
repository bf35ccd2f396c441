import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Random } from './random.js';

type Link = readonly [client: Socket, server: Socket];

/** A TCP proxy on loopback in front of a test's server. It can stop passing packets and close nothing. */
export class Proxy {
  readonly #sockets = new Set<Socket>();
  readonly #passing = new Set<Link>();
  readonly #server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => this.#accept(client));

  private constructor(private readonly target: URL) {}

  static async start(serverUrl: string): Promise<Proxy> {
    const proxy = new Proxy(new URL(serverUrl));
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  /** The same database and role, through the proxy. */
  urlFor(databaseUrl: string): string {
    const { port } = this.#server.address() as AddressInfo;
    return Object.assign(new URL(databaseUrl), { hostname: '127.0.0.1', port }).href;
  }

  /** Silences the open connections for good: all, or each with a probability. New ones work. Returns how many. */
  silence(probability = 1, random?: Random): number {
    const before = this.#passing.size;
    for (const link of this.#passing) {
      if (random && !random.chance(probability)) continue;
      this.#passing.delete(link);
      for (const socket of link) socket.unpipe().resume();
    }
    return before - this.#passing.size;
  }

  stop(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #accept(client: Socket): void {
    const { hostname: host, port } = this.target;
    const server = connect({ host, port: Number(port || 5432), allowHalfOpen: true, noDelay: true });
    const link: Link = [client, server];
    this.#passing.add(link);
    for (const [from, to] of [link, [server, client]]) {
      this.#sockets.add(from);
      from.on('error', () => undefined).pipe(to);
      from.on('close', () => {
        this.#sockets.delete(from);
        if (this.#passing.delete(link)) to.resume().end();
      });
    }
  }
}
