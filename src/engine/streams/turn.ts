// One turn of a team: a stream on its own, or all those that share a model instance. It runs at most one batch.
import pg from 'pg';
import { BadCall } from '../../../mining/aggregate.js';
import { diagnose, judge } from '../connection/failures.js';
import { type Member, membersOf } from './member.js';
import { Waiting } from './plan/callees.js';
import type { Plan } from './plan/plan.js';
import { backfill, startStream } from './plan/start.js';
import { type Bench, runBatch } from './run/batch.js';
import { comparePlaces, type Head, headOf, setAside } from './run/feed.js';
import { describeModels } from './run/models.js';

export interface Request {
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

const tokenOf = (members: readonly Member[], advanced?: Member): string =>
  members.map(({ id, turns }) => `${id}:${turns + Number(id === advanced?.id)}`).join();

export class Turn {
  readonly #outcome: Outcome;
  readonly #failed = new Set<number>();

  /** `onStream` is told whose work is under way. */
  constructor(
    readonly bench: Bench,
    readonly request: Request,
    readonly onStream: (id: number) => void,
  ) {
    this.#outcome = { reached: -1, wasPutOff: false, hasFedOthers: false, isStale: true, failures: [] };
  }

  async #fail({ id, name, version, error }: Member, message: string, waits = false): Promise<void> {
    this.#failed.add(id);
    if (!waits && message !== error) this.#outcome.failures.push({ stream: name, message });
    await this.bench.client.query(
      'UPDATE argus_private.stream_runs SET error = $3, waits = $4 WHERE id = $1 AND version = $2',
      [id, version, message.replaceAll('\0', ''), waits],
    );
  }

  /** Whatever goes wrong fails this stream alone, unless it will pass by itself. Returns whether all went well. */
  async #attempt(member: Member, work: () => Promise<unknown>): Promise<boolean> {
    const allowance = { started: Date.now(), milliseconds: member.maxMs, setting: 'max_build_time' };
    this.onStream(member.id);
    try {
      await work();
      return true;
    } catch (error) {
      const failure = error instanceof BadCall ? undefined : await judge(this.bench.client, error, allowance);
      if (failure?.kind === 'passing') throw error;
      const { message, hint } =
        error instanceof pg.DatabaseError
          ? { message: failure?.message, hint: error.hint }
          : { message: error instanceof Error ? error.message : String(error), hint: undefined };
      await this.#fail(
        member,
        [message, hint?.replaceAll('profile', 'stream')].filter(Boolean).join('. '),
        error instanceof Waiting,
      );
      return false;
    }
  }

  #isRunning({ id, enabled, error, waits }: Member): boolean {
    return enabled && !this.#failed.has(id) && (error === null || waits || this.request.retry);
  }

  /** Each start can change what the others find, so they are read again after it. */
  async #startAll(): Promise<Member[]> {
    const { client, known } = this.bench;
    const started = new Set<number>();
    for (;;) {
      const members = await membersOf(client, this.request.team);
      const next = members.find(
        (member) => this.#isRunning(member) && (member.isPlanned ? member.unfilled : !started.has(member.id)),
      );
      if (!next) return members;
      if (next.isPlanned) await this.#attempt(next, () => backfill(client, next, next.plan as Plan));
      else if (
        await this.#attempt(
          next,
          async () =>
            (this.#outcome.hasFedOthers = (await startStream(client, next, known)) || this.#outcome.hasFedOthers),
        )
      ) {
        started.add(next.id);
        for (const { id, waits } of members) if (waits) this.#failed.delete(id);
      }
    }
  }

  async #work(): Promise<void> {
    const {
      bench,
      bench: { client, states, sizes },
      request: { team, upto, describeAt, failure },
    } = this;
    for (const member of failure ? await membersOf(client, team) : [])
      if (member.id === failure?.stream) await this.#fail(member, failure.message);
    const members = await this.#startAll();
    if (members.some((member) => this.#isRunning(member) && !member.isPlanned)) return;

    const nextOf = async (): Promise<{ member: Member; head: Head }[]> => {
      const due: { member: Member; head: Head }[] = [];
      for (const member of members) {
        const head = this.#isRunning(member)
          ? await headOf(client, member, sizes.rowsFor(member.id, (member.plan as Plan).batchRows), upto)
          : undefined;
        if (head) due.push({ member, head });
        else if (member.step < upto) await setAside(client, member, upto);
      }
      return due.sort((a, b) => comparePlaces(a.head, b.head));
    };
    let due = await nextOf();
    const recovered = members.filter(
      (member) => member.error !== null && this.#isRunning(member) && !due.some((each) => each.member === member),
    );
    if (recovered.length > 0)
      await client.query('UPDATE argus_private.stream_runs SET error = NULL WHERE id = ANY ($1)', [
        recovered.map(({ id }) => id),
      ]);

    let token = tokenOf(members);
    const open = (): void => states.open(team, token, members[0]?.maxMemory ?? 0);
    if (due.length > 0) {
      // Statements are taken in order of arrival across the team. If two streams read the same one, the older stream goes first.
      const [{ member, head }, rival] = due;
      const last = rival && { step: rival.head.step, change: rival.head.change - Number(rival.member.id < member.id) };
      open();
      await this.#attempt(member, async () => {
        const hasFedOthers = await runBatch(bench, member, member.plan as Plan, head, last);
        if (hasFedOthers) this.#outcome.hasFedOthers = true;
        if (hasFedOthers !== undefined) token = tokenOf(members, member);
        states.close(token);
      });
      due = await nextOf();
    }
    const reached = due.length > 0 ? due[0].head.step - 1 : upto;
    if (describeAt !== null && reached >= describeAt) {
      for (const member of members.filter(
        (each) => each.isPlanned && (each.error === null || this.#isRunning(each)) && !this.#failed.has(each.id),
      )) {
        open();
        if (await this.#attempt(member, () => describeModels(bench, member, member.plan as Plan))) states.close(token);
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
