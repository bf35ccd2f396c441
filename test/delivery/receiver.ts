import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  at: number;
}

export type Responder = (response: ServerResponse, request: Received) => unknown;

export const accept: Responder = (response) => response.writeHead(204).end();

/** An HTTP server on loopback that keeps what it is sent. */
export class Receiver {
  readonly requests: Received[] = [];
  respond = accept;
  url = '';
  readonly #server = createServer((request, response) => {
    text(request).then(
      (body) => {
        const received = { path: request.url!, headers: request.headers, body, at: Date.now() };
        this.requests.push(received);
        this.respond(response, received);
        this.#server.emit('received');
      },
      () => undefined,
    );
  });

  async start(port = 0) {
    await once(this.#server.listen(port, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  async received(count: number) {
    while (this.requests.length < count) await once(this.#server, 'received');
    return this.requests;
  }

  get payloads() {
    return this.requests.map(({ body }) => JSON.parse(body));
  }

  /** Such as "raised 1=5", for the row with id 1 and v 5. */
  get story() {
    return this.payloads.map(({ type, data: { data } }) => `${type.slice('alert.'.length)} ${data?.id}=${data?.v}`);
  }
}
