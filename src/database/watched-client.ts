// A connection that notices when it has stopped passing packets, as one does behind a proxy after a failover.
//
// TCP keep-alives cannot tell, since the proxy answers them. A time limit cannot either, since a build may rightly say
// nothing for minutes. So a connection that has waited a while asks the server whether anything is working for it.
// Time is counted in checks, and the socket is read between any two, so a busy or frozen process blames no connection.
import type { Socket } from 'node:net';
import pg from 'pg';
import { type Backend, type BackendState, identify, stateOf, terminate } from './backend.js';

const CHECK_MS = 1000;
/** After so many checks with nothing heard, an idle connection is pinged, and a waiting one asks the server. */
const QUIET_CHECKS = 3;
const CLOSING_CHECKS = 2;
/** A server that takes no new connections may still be serving its old ones, so it is given longer. */
const UNREACHABLE_CHECKS = 30;
/** A long statement on a slow link looks lost until it has all arrived, so it gets a check more for each of these. */
const SLOWEST_BYTES_PER_CHECK = 100_000;

const EXPLANATIONS = {
  waiting: 'the server is not working on its statement',
  gone: 'the server has no session for it',
  unreachable: 'no new connection can be made',
};

export class SilentConnectionError extends Error {}

type ConnectCallback = ((error: Error) => void) | ((error: null, client: pg.Client) => void);

/** `streaming` is a cursor or a COPY, which goes at its caller's pace and so is not judged. */
type Phase = 'connecting' | 'idle' | 'waiting' | 'streaming' | 'closing' | 'closed';

const unpaced = new WeakSet<object>();

/** Marks a COPY whose caller writes or reads it all at once, so that it is judged as any other statement is. */
export function allAtOnce<T extends pg.Submittable>(copy: T): T {
  unpaced.add(copy);
  return copy;
}

export class WatchedClient extends pg.Client {
  readonly #config: pg.ClientConfig;
  #phase: Phase = 'connecting';
  #backend: Backend | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** The time since anything was last heard or asked. A new object replaces it, which discards late findings. */
  #quiet: { checks: number; bytesRead: number; finding?: BackendState } = { checks: 0, bytesRead: 0 };
  /** How much had been written when the connection was last idle. */
  #bytesAnswered = 0;
  #isProbing = false;
  #isPinging = false;
  #dropCause: Error | undefined;

  constructor(config: pg.ClientConfig = {}) {
    super(config);
    this.#config = config;
    // A lost connection is reported by the query that it breaks.
    this.on('error', () => undefined);
    this.on('drain', () => {
      this.#bytesAnswered = this.#socket.bytesWritten;
      this.#enter('idle');
    });
    this.on('end', () => {
      this.#phase = 'closed';
      clearInterval(this.#timer);
    });
  }

  get #socket(): Socket {
    return this.connection.stream as Socket;
  }

  override connect(): Promise<pg.Client>;
  override connect(callback: ConnectCallback): void;
  override connect(callback?: ConnectCallback): Promise<pg.Client> | void {
    if (!callback) return this.#open();
    const report = callback as (error: Error | null, client?: pg.Client) => void;
    this.#open().then((client) => report(null, client), report);
  }

  /** It takes and returns whatever each form of `pg.Client.query` does. */
  override query(...args: unknown[]): never {
    const isStream = typeof (args[0] as Partial<pg.Submittable> | undefined)?.submit === 'function';
    // Otherwise the ROLLBACK after a failed statement would hide the cause behind "not queryable".
    if (this.#dropCause && !isStream && typeof args.at(-1) !== 'function')
      return Promise.reject(this.#dropCause) as never;
    if (isStream && !unpaced.has(args[0] as object)) this.#enter('streaming');
    else if (this.#phase === 'idle' || this.#phase === 'connecting') this.#enter('waiting');
    return super.query(...(args as [string])) as never;
  }

  override end(): Promise<void>;
  override end(callback: (error: Error) => void): void;
  override end(callback?: (error: Error) => void): Promise<void> | void {
    // Ended in the middle of its handshake, pg would never settle `connect`.
    if (this.#phase === 'connecting') this.drop(new Error('the connection was closed while it was being opened'));
    // With a statement unanswered, pg just closes the socket, and over a silent link the server would never know.
    if (this.#phase === 'waiting' && (this.#isPinging || this.#quiet.checks > 0)) this.#terminateBackend();
    this.#enter('closing');
    return callback ? super.end(callback) : super.end();
  }

  /** Closes the socket without waiting for the server. Every statement, in progress or later, fails with `cause`. */
  drop(cause: Error): void {
    if (this.#dropCause) return;
    this.#dropCause = cause;
    this.#socket.once('error', () => undefined).destroy(cause);
  }

  async #open(): Promise<this> {
    this.#timer ??= setInterval(() => this.#check(), CHECK_MS).unref();
    try {
      await super.connect();
      this.#backend = await identify(this);
      return this;
    } catch (error) {
      clearInterval(this.#timer);
      this.drop(error as Error);
      throw error;
    }
  }

  #enter(phase: Phase): void {
    if (this.#phase === 'closing' || this.#phase === 'closed') return;
    this.#phase = phase;
    this.#restartQuiet();
  }

  #restartQuiet(): void {
    this.#quiet = { checks: 0, bytesRead: this.#socket.bytesRead };
  }

  #check(): void {
    if (this.#socket.bytesRead !== this.#quiet.bytesRead) this.#restartQuiet();
    const checks = ++this.#quiet.checks;
    switch (this.#phase) {
      case 'idle':
        // Inside a transaction a ping would defeat the server's limit on idling with locks held.
        if (checks >= QUIET_CHECKS && this.getTransactionStatus() === 'I') this.#ping();
        return;
      case 'connecting':
      case 'waiting':
        return this.#checkWaiting();
      case 'closing':
        if (checks >= CLOSING_CHECKS) this.#giveUp('the server did not answer its goodbye');
    }
  }

  #ping(): void {
    const done = (): void => void (this.#isPinging = false);
    this.#isPinging = true;
    (this as pg.Client).query('SELECT').then(done, done);
  }

  /** A finding counts only at the check after it, so that an answer which was on its way can still arrive. */
  #checkWaiting(): void {
    const quiet = this.#quiet;
    const { checks, finding } = quiet;
    const sendingChecks = Math.floor((this.#socket.bytesWritten - this.#bytesAnswered) / SLOWEST_BYTES_PER_CHECK);
    quiet.finding = undefined;
    if (
      finding === 'gone' ||
      (finding === 'waiting' && checks > QUIET_CHECKS + sendingChecks) ||
      (finding === 'unreachable' && checks > UNREACHABLE_CHECKS)
    )
      return this.#giveUp(EXPLANATIONS[finding]);
    if (checks % QUIET_CHECKS !== 0 || this.#isProbing) return;
    this.#isProbing = true;
    void stateOf(this.#config, this.#backend).then((state) => {
      this.#isProbing = false;
      quiet.finding = state;
      // The server has just vouched for the connection, which is as good as hearing from it.
      if (state === 'working') quiet.checks = Math.min(quiet.checks, QUIET_CHECKS + sendingChecks);
    });
  }

  #giveUp(explanation: string): void {
    const name = this.#config.application_name ?? 'argus';
    const seconds = (this.#quiet.checks * CHECK_MS) / 1000;
    this.drop(
      new SilentConnectionError(
        `the connection "${name}" has been silent for ${seconds} s, and ${explanation}; ` +
          'a failover or a proxy may have cut it off',
      ),
    );
    this.#terminateBackend();
  }

  #terminateBackend(): void {
    if (this.#backend) void terminate(this.#config, this.#backend);
    this.#backend = undefined;
  }
}
