// One turn of a team: a stream on its own, or all those that share a model instance. It runs at most one batch.
import pg from 'pg';
import { BadCall } from '../../../mining/core/aggregate.js';
import { allow, diagnose, judge } from '../../database/failures.js';
import { anyOf, queries } from '../../database/queries.js';
import type { StreamPlan } from './core/plan.js';
import { type Stream, streamsOf } from './core/stream.js';
import { Waiting } from './plan/callees.js';
import { runBatch, type TurnContext } from './run/batch.js';
import { describeModels } from './run/models.js';
import { comparePlaces, type Head, headOf, setAside } from './run/row-source.js';
import { backfill, startStream } from './start.js';

export interface TurnRequest {
  readonly team: number;
  readonly upto: number;
  /** Whether failed streams are to be tried again. */
  readonly retry: boolean;
  /** Models are described if the team has reached this step. */
  readonly describeAt: number | null;
  /** Of the stream that the thread before this one was running when it had to be ended. */
  readonly failure?: { readonly stream: number; readonly message: string; readonly took: number };
}

export interface Outcome {
  /** The streams that are running have taken all up to this step. */
  reached: number;
  /** It met a lock or a conflict, and should be tried again shortly. */
  wasPutOff: boolean;
  hasFedOthers: boolean;
  /** Whether argus.models is behind. */
  isStale: boolean;
  failures: { readonly stream: string; readonly message: string }[];
}

const tokenOf = (streams: readonly Stream[], advanced?: Stream): string =>
  streams.map(({ id, turns }) => `${id}:${turns + Number(id === advanced?.id)}`).join();

export class TeamTurn {
  readonly #outcome: Outcome;
  readonly #failed = new Set<number>();

  /** `onStream` is told whose work is under way. */
  constructor(
    readonly turnContext: TurnContext,
    readonly request: TurnRequest,
    readonly onStream: (id: number) => void,
  ) {
    this.#outcome = { reached: -1, wasPutOff: false, hasFedOthers: false, isStale: true, failures: [] };
  }

  async #fail({ id, name, version, error }: Stream, message: string, waits = false): Promise<void> {
    this.#failed.add(id);
    if (!waits && message !== error) this.#outcome.failures.push({ stream: name, message });
    await queries(this.turnContext.client)
      .updateTable('argus_private.stream_runs')
      .set({ error: message.replaceAll('\0', ''), waits })
      .where('id', '=', id)
      .where('version', '=', version)
      .execute();
  }

  /** Whatever goes wrong fails this stream alone, unless it will pass by itself. Returns whether all went well. */
  async #attempt(stream: Stream, work: () => Promise<unknown>): Promise<boolean> {
    const allowance = allow(stream.maxMs, 'max_build_time');
    this.onStream(stream.id);
    try {
      await work();
      return true;
    } catch (error) {
      const failure = error instanceof BadCall ? undefined : await judge(this.turnContext.client, error, allowance);
      if (failure?.kind === 'passing') throw error;
      const { message, hint } =
        error instanceof pg.DatabaseError
          ? { message: failure?.message, hint: error.hint }
          : { message: error instanceof Error ? error.message : String(error), hint: undefined };
      await this.#fail(
        stream,
        [message, hint?.replaceAll('profile', 'stream')].filter(Boolean).join('. '),
        error instanceof Waiting,
      );
      return false;
    }
  }

  #isRunning({ id, enabled, error, waits }: Stream): boolean {
    return enabled && !this.#failed.has(id) && (error === null || waits || this.request.retry);
  }

  /** Each start can change what the others find, so they are read again after it. */
  async #startAll(): Promise<Stream[]> {
    const { client, known } = this.turnContext;
    const started = new Set<number>();
    for (;;) {
      const streams = await streamsOf(client, this.request.team);
      const next = streams.find(
        (stream) => this.#isRunning(stream) && (stream.isPlanned ? stream.unfilled : !started.has(stream.id)),
      );
      if (!next) return streams;
      if (next.isPlanned) await this.#attempt(next, () => backfill(client, next, next.plan as StreamPlan));
      else if (
        await this.#attempt(
          next,
          async () =>
            (this.#outcome.hasFedOthers = (await startStream(client, next, known)) || this.#outcome.hasFedOthers),
        )
      ) {
        started.add(next.id);
        for (const { id, waits } of streams) if (waits) this.#failed.delete(id);
      }
    }
  }

  async #work(): Promise<void> {
    const {
      turnContext,
      turnContext: { client, states, sizes },
      request: { team, upto, describeAt, failure },
    } = this;
    for (const stream of failure ? await streamsOf(client, team) : [])
      if (stream.id === failure?.stream) await this.#fail(stream, failure.message);
    const streams = await this.#startAll();
    if (streams.some((stream) => this.#isRunning(stream) && !stream.isPlanned)) return;

    const nextOf = async (): Promise<{ stream: Stream; head: Head }[]> => {
      const due: { stream: Stream; head: Head }[] = [];
      for (const stream of streams) {
        const head = this.#isRunning(stream)
          ? await headOf(client, stream, sizes.rowsFor(stream.id, (stream.plan as StreamPlan).batchRows), upto)
          : undefined;
        if (head) due.push({ stream, head });
        else if (stream.step < upto) await setAside(client, stream, upto);
      }
      return due.sort((a, b) => comparePlaces(a.head, b.head));
    };
    let due = await nextOf();
    const recovered = streams.filter(
      (stream) => stream.error !== null && this.#isRunning(stream) && !due.some((each) => each.stream === stream),
    );
    if (recovered.length > 0)
      await queries(client)
        .updateTable('argus_private.stream_runs')
        .set({ error: null })
        .where('id', '=', anyOf(recovered.map(({ id }) => id)))
        .execute();

    let token = tokenOf(streams);
    const open = (): void => states.open(team, token, streams[0]?.maxMemory ?? 0);
    if (due.length > 0) {
      // Statements are taken in order of arrival across the team.
      // If two streams read the same one, the older stream goes first.
      const [{ stream, head }, rival] = due;
      const last = rival && { step: rival.head.step, change: rival.head.change - Number(rival.stream.id < stream.id) };
      open();
      await this.#attempt(stream, async () => {
        const hasFedOthers = await runBatch(turnContext, stream, stream.plan as StreamPlan, head, last);
        if (hasFedOthers) this.#outcome.hasFedOthers = true;
        if (hasFedOthers !== undefined) token = tokenOf(streams, stream);
        states.close(token);
      });
      due = await nextOf();
    }
    const reached = due.length > 0 ? due[0].head.step - 1 : upto;
    if (describeAt !== null && reached >= describeAt) {
      for (const stream of streams.filter(
        (each) => each.isPlanned && (each.error === null || this.#isRunning(each)) && !this.#failed.has(each.id),
      )) {
        open();
        if (await this.#attempt(stream, () => describeModels(turnContext, stream, stream.plan as StreamPlan)))
          states.close(token);
      }
      this.#outcome.isStale = false;
    }
    this.#outcome.reached = reached;
  }

  async take(): Promise<Outcome> {
    await this.#work().catch((error: unknown) => {
      if (diagnose(error).kind !== 'passing') throw error;
      this.#outcome.wasPutOff = true;
    });
    return this.#outcome;
  }
}
