// Serves one destination, in rounds: route, send what is due, record. It holds no database connection while it sends.
import type { Logger } from 'pino';
import { rowsOf, valueOf } from '../../database/database.js';
import type { Pool } from '../../database/pool.js';
import { Bell } from '../core/bell.js';
import { GONE, isOutage, pauseAfter, retryDelay } from './backoff.js';
import { type Answer, Connections } from './http.js';
import { type Message, parcels, send, type Target } from './send.js';

interface Delivery extends Message {
  delivery: number;
  attempts: number;
}

/** As `argus_private.next_round` gives it. */
interface Round {
  target: Target;
  revision: string;
  failures: number;
  isPaused: boolean;
  restMs: number;
  messages: Delivery[];
}

interface Attempt {
  parcel: readonly Delivery[];
  answer: Answer;
  at: number;
  ms: number;
}

const ROUND_MESSAGES = 500;
/** A round starts no request after this long, so that a slow receiver's progress is recorded as it goes. */
const ROUND_MS = 500;
/** In case a notification is lost. */
const LONGEST_REST_MS = 5000;
const ERROR_REST_MS = 1000;

export class Courier {
  readonly bell = new Bell();
  readonly #connections = new Connections();
  #state: 'serving' | 'finishing' | 'stopped' = 'serving';
  /** When the open alerts were last all sent again, and how far that has got this time. */
  #resent = { at: 0, after: '0' };
  /**
   * The arguments of `record_round` until it succeeds, so that trouble with the database does not send a round again.
   */
  #unrecorded: unknown[] | undefined;

  constructor(
    readonly name: string,
    readonly pool: Pool,
    readonly log: Logger,
  ) {}

  /** Until the destination is removed or disabled, or the courier is told to end. It never rejects. */
  async serve(): Promise<void> {
    while (this.#state !== 'stopped') {
      const isLast = this.#state === 'finishing';
      const restMs = await this.#round().catch((err: unknown) => {
        if (this.#state !== 'stopped')
          this.log.warn({ destination: this.name, err }, 'delivery was interrupted, and will go on');
        return ERROR_REST_MS;
      });
      if (restMs === undefined || (isLast && restMs > 0)) this.stop();
      else if (restMs > 0) await this.bell.rest(Math.min(restMs, LONGEST_REST_MS));
    }
  }

  /** Ends once nothing more is due. */
  finish(): void {
    if (this.#state === 'serving') this.#state = 'finishing';
    this.bell.ring();
  }

  /** Requests in progress are dropped, and their messages stay due. */
  stop(): void {
    this.#state = 'stopped';
    this.#connections.close();
    this.bell.ring();
  }

  /** Returns how long there will be nothing to do, or nothing if there is no such destination now. */
  async #round(): Promise<number | undefined> {
    await this.#flush();
    const round = await this.pool.use((client) =>
      valueOf<Round | null>(client, 'SELECT argus_private.next_round($1, $2)', [this.name, ROUND_MESSAGES]),
    );
    if (round === null) return undefined;
    const { target, messages, isPaused, restMs } = round;
    const untilResend =
      target.kind === 'alertmanager' && !isPaused ? this.#resent.at + target.resendMs - Date.now() : Infinity;
    const attempts = await this.#sendAll(target, messages);
    const answers = attempts.map(({ answer }) => answer);
    if (untilResend <= 0 && !answers.some(isOutage)) answers.push(...(await this.#resendPage(target)));
    if (answers.length > 0) await this.#record(round, attempts, answers);
    return answers.length > 0 ? 0 : Math.min(restMs, untilResend);
  }

  async #sendAll(target: Target, messages: readonly Delivery[]): Promise<Attempt[]> {
    const waiting = parcels(target, messages).values();
    const attempts: Attempt[] = [];
    let deadline = Date.now() + ROUND_MS;
    await Promise.all(
      Array.from({ length: Math.min(target.concurrency, messages.length) }, async () => {
        for (const parcel of waiting) {
          if (this.#state === 'stopped') return;
          const [at, started] = [Date.now(), performance.now()];
          const answer = await send(this.#connections, target, parcel);
          if (this.#isCutShort(answer)) return;
          attempts.push({ parcel, answer, at, ms: performance.now() - started });
          if (isOutage(answer)) deadline = 0;
          if (Date.now() > deadline) return;
        }
      }),
    );
    return attempts;
  }

  /** Our own stopping is no failure of the receiver's. */
  #isCutShort({ status }: Answer): boolean {
    return status === null && this.#state === 'stopped';
  }

  /** A page at a time, so that new alerts do not wait for all the old ones. */
  async #resendPage(target: Target): Promise<Answer[]> {
    const page = await this.pool.use((client) =>
      rowsOf<Message>(client, 'SELECT alert AS id, body FROM argus_private.open_notices($1, $2, $3)', [
        this.name,
        this.#resent.after,
        ROUND_MESSAGES,
      ]),
    );
    const answers = page.length > 0 && this.#state !== 'stopped' ? [await send(this.#connections, target, page)] : [];
    if (!answers.some(isOutage))
      this.#resent =
        page.length < ROUND_MESSAGES
          ? { at: Date.now(), after: '0' }
          : { ...this.#resent, after: page[page.length - 1].id };
    return answers.filter((answer) => !this.#isCutShort(answer));
  }

  async #record(
    { revision, failures }: Round,
    attempts: readonly Attempt[],
    answers: readonly Answer[],
  ): Promise<void> {
    const outcomes = attempts.flatMap(({ parcel, answer, at, ms }) =>
      parcel.map(({ delivery, attempts: earlier }) => ({
        delivery,
        at,
        ms,
        status: answer.status,
        error: answer.error,
        retryMs: answer.error === null ? null : retryDelay(answer, earlier),
      })),
    );
    const gone = answers.find(({ status }) => status === GONE);
    const error = (gone ?? answers.find((answer) => answer.error !== null))?.error ?? null;
    this.#unrecorded = [
      this.name,
      revision,
      JSON.stringify(outcomes),
      error,
      pauseAfter(answers, failures),
      gone !== undefined,
    ];
    if (error !== null)
      this.log.warn(
        { destination: this.name, cause: error },
        gone ? 'a destination is gone, and has been disabled' : 'a delivery failed, and will be tried again',
      );
    await this.#flush();
  }

  async #flush(): Promise<void> {
    if (this.#unrecorded)
      await this.pool.use((client) =>
        client.query('SELECT argus_private.record_round($1, $2, $3, $4, $5, $6)', this.#unrecorded),
      );
    this.#unrecorded = undefined;
  }
}
