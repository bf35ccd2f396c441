// Builds a feed for some claimed profiles, and makes them active. On small tables that is one transaction. On large
// ones each piece matches the partitions in a range of hashes, and only the last makes the feed.
import { sql } from 'kysely';
import { groupBy, required } from '../../../common/collections.js';
import type { Results } from '../../../patterns/feed/feed.js';
import { rerunReason } from '../../../patterns/plan/plan.js';
import { type Client, transaction } from '../../database/database.js';
import type { Allowance } from '../../database/failures.js';
import { call, queries } from '../../database/queries.js';
import { type Scale, scaleOf } from '../../log/scale.js';
import { activate, passStart } from '../../scheduler/lifecycle.js';
import type { Runtime } from '../../scheduler/runtime.js';
import { requireUnchanged, type Start } from '../../scheduler/start.js';
import { reserveLane } from '../lanes/layout.js';
import type { Piece, Work } from '../pieces/course.js';
import { inPieces } from '../pieces/in-pieces.js';
import { type Marks, readMarks } from '../pieces/marks.js';
import { FeedWorker } from './feed-worker.js';
import { FORMAT, stepperFor, storeMembers } from './feeds.js';
import { PatternSession } from './matching/session.js';
import type { FeedMember } from './member.js';
import type { Stepper } from './stepper.js';
import { WaitingResults } from './waiting-results.js';

interface Tally {
  arrivals: number;
}

async function reserveFeed(client: Client): Promise<number> {
  const next = sql<number>`nextval(pg_get_serial_sequence('argus_private.feeds', 'id'))`;
  return (await queries(client).selectNoFrom(next.as('id')).executeTakeFirstOrThrow()).id;
}

class FeedBuilder {
  readonly #ids: number[];
  #stepper: Stepper;

  constructor(
    readonly runtime: Runtime,
    readonly client: Client,
    readonly members: readonly FeedMember[],
    public start: Start,
    readonly allowance: Allowance,
  ) {
    this.#ids = members.map(({ id }) => id);
    this.#stepper = stepperFor(runtime, members);
  }

  #session(allowance: Allowance): PatternSession {
    const isPointless = (): boolean => {
      const revised = this.runtime.revised();
      return this.runtime.ended.aborted || this.#ids.every((id) => revised.has(id));
    };
    return new PatternSession(this.client, allowance, undefined, isPointless);
  }

  /** The statements of a session set no time limit of their own. */
  async #sessionFor({ allowance }: Piece<Tally>): Promise<PatternSession> {
    await this.client.query(`SET LOCAL statement_timeout = ${allowance.milliseconds}`);
    return this.#session(allowance);
  }

  async #finish(session: PatternSession, results: Results): Promise<FeedWorker | undefined> {
    const [{ runtime, client, members, start }, stepper] = [this, this.#stepper];
    const pastClock = runtime.resources.timeline.fixedClock ? undefined : start.clock;
    await stepper.publish(session, results, start.step, { moment: start.position, isWhole: true, pastClock });
    if (start.survivorsOnly) {
      await passStart(client, this.#ids);
      await call(client, 'leave_feed', this.#ids);
      await call(client, 'drop_feeds', [stepper.id]);
      return undefined;
    }
    const paused: number[] = [];
    for (const alike of groupBy(members, ({ plan }) => JSON.stringify([plan.key, plan.outlet.obstacle])).values()) {
      const [[{ plan }], some] = [alike, alike.map(({ id }) => id)];
      paused.push(...(await activate(client, some, plan.key, rerunReason(plan))));
    }
    stepper.remove(paused);
    await storeMembers(client, stepper);
    if (stepper.members.size === 0) await call(client, 'drop_feeds', [stepper.id]);
    return new FeedWorker(runtime, stepper, { step: start.step, clock: start.clock });
  }

  #work(waiting: WaitingResults): Work<Tally, FeedWorker | undefined> {
    const [{ start }, stepper, { maxMatches }] = [this, this.#stepper, this.runtime.settings];
    const isPartitioned = stepper.matcher.input.partition.length > 0;
    const cut = isPartitioned ? ({ by: 'hash', sources: stepper.inputSources } as const) : undefined;
    const match = async (piece: Piece<Tally>): Promise<void> => {
      // An earlier try at this piece may have been rolled back.
      stepper.matcher.forget();
      stepper.matcher.arrivals = piece.tally.arrivals;
      const results = await stepper.scan(await this.#sessionFor(piece), start, maxMatches, cut && piece.slice);
      await waiting.add(results, maxMatches);
      piece.tally.arrivals = stepper.matcher.arrivals;
    };
    const finish = async (piece: Piece<Tally>): Promise<FeedWorker | undefined> => {
      // Finishing takes paused members out, and may be tried again.
      this.#stepper = Object.assign(stepperFor(this.runtime, this.members), { id: stepper.id });
      this.#stepper.matcher.arrivals = piece.tally.arrivals;
      await this.#stepper.create(this.client, FORMAT, start);
      return this.#finish(await this.#sessionFor(piece), await waiting.all());
    };
    return {
      tasks: [
        { isInstant: true, run: () => waiting.create() },
        { scan: { drivers: [{ id: 'input', cut }], readsSources: true }, run: match },
      ],
      finish,
      finishReadsSources: stepper.needsAll,
    };
  }

  async build(): Promise<FeedWorker | undefined> {
    const [{ runtime, client, members, start, allowance }, ids, stepper] = [this, this.#ids, this.#stepper];
    const begin = await stepper.begin(client, allowance.milliseconds, true);
    const first = async (): Promise<{ worker: FeedWorker | undefined } | { scale: Scale; marks: Marks }> => {
      await requireUnchanged(client, ids, start);
      const scale = await scaleOf(client, stepper.sources);
      if (scale.time > 1) return { scale, marks: await readMarks(client, ids) };
      const session = this.#session(allowance);
      return {
        worker: await this.#finish(session, await stepper.build(session, FORMAT, start, runtime.settings.maxMatches)),
      };
    };
    const outcome = await transaction(client, first, begin);
    if ('worker' in outcome) return outcome.worker;
    const identity = [FORMAT, members];
    return inPieces(
      { ...outcome, runtime, client, ids, start, allowance, begin: () => begin },
      { identity, lane: await reserveLane(client), feed: await reserveFeed(client), tally: { arrivals: 0 } },
      ({ lane, feed, checkpoint: { clock } }) => {
        [stepper.id, this.start] = [required(feed ?? undefined, 'the feed'), { ...start, clock }];
        return this.#work(new WaitingResults(client, `argus_private.state_${lane}_0`));
      },
    );
  }
}

/** Gives no worker for a start that counts only the surviving rows. */
export function buildFeed(...site: ConstructorParameters<typeof FeedBuilder>): Promise<FeedWorker | undefined> {
  return new FeedBuilder(...site).build();
}
