// One POST. Node's own client follows no redirect, and is several times cheaper than fetch.
import http from 'node:http';
import https from 'node:https';

export interface Answer {
  status: number | null;
  /** Analysts can read it, so it holds nothing from the URL or from the receiver's reply. */
  error: string | null;
  retryAfter?: string;
}

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  body: string;
  timeoutMs: number;
}

/** A reply's body is read only so that its connection can be used again. */
const MAX_REPLY_BYTES = 65_536;
const MAX_REPLY_MS = 1000;

const CAUSES: Partial<Record<string, string>> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was closed with no answer',
  ENOTFOUND: 'the host name is unknown',
  ERR_INVALID_URL: 'the URL is not valid',
};

/** Node's messages quote the address, so only the code is kept. */
export function unanswered(error: unknown): Answer {
  const { code = 'no code' } = error as NodeJS.ErrnoException;
  return { status: null, error: `${CAUSES[code] ?? 'the request failed'} (${code})` };
}

function answerOf({ statusCode: status = 0, headers }: http.IncomingMessage): Answer {
  if (status >= 200 && status < 300) return { status, error: null };
  const remark = status >= 300 && status < 400 ? '; redirects are not followed, so correct the URL' : '';
  return {
    status,
    error: `HTTP ${status} ${http.STATUS_CODES[status] ?? ''}`.trim() + remark,
    retryAfter: headers['retry-after'],
  };
}

function discard(reply: http.IncomingMessage): Promise<void> {
  let bytes = 0;
  const timer = setTimeout(() => reply.destroy(), MAX_REPLY_MS);
  reply
    .on('data', (chunk: Buffer) => (bytes += chunk.length) > MAX_REPLY_BYTES && reply.destroy())
    .on('error', () => undefined);
  return new Promise<void>((resolve) => reply.on('close', resolve)).finally(() => clearTimeout(timer));
}

/** The connections to one destination. */
export class Connections {
  readonly #plain = new http.Agent({ keepAlive: true });
  readonly #secure = new https.Agent({ keepAlive: true });
  #isClosed = false;

  post(request: HttpRequest): Promise<Answer> {
    const { url, headers, body, timeoutMs } = request;
    const [protocol, agent] = url.protocol === 'https:' ? [https, this.#secure] : [http, this.#plain];
    return new Promise((resolve) => {
      const outgoing = protocol.request(url, { method: 'POST', agent, headers });
      let isDecided = false;
      const decide = (answer: Answer | Promise<Answer>): void => {
        isDecided = true;
        clearTimeout(timer);
        resolve(answer);
      };
      const timer = setTimeout(() => {
        decide({ status: null, error: `no answer within ${timeoutMs / 1000} s` });
        outgoing.destroy();
      }, timeoutMs);
      outgoing.on('response', (reply) => decide(discard(reply).then(() => answerOf(reply))));
      outgoing.on('upgrade', (reply, socket) => {
        decide(answerOf(reply));
        socket.destroy();
      });
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        if (isDecided) return;
        // The receiver may close an idle connection just as it is used again.
        decide(
          outgoing.reusedSocket && error.code === 'ECONNRESET' && !this.#isClosed
            ? this.post(request)
            : unanswered(error),
        );
      });
      outgoing.end(body);
    });
  }

  /** Fails the requests in progress. */
  close(): void {
    this.#isClosed = true;
    this.#plain.destroy();
    this.#secure.destroy();
  }
}
