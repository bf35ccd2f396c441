// What the ensembles share: the stream is cut into chunks, and each chunk trains a member.
import type { Call, Option, Row, Value } from '../../core/aggregate.js';
import {
  addVote,
  hasLeft,
  type Label,
  labelOf,
  type Learner,
  likeliest,
  normalize,
  type Probabilities,
} from '../core/classifier.js';
import type { Base, BaseOptions, Voter } from './base.js';

export interface EnsembleOptions extends BaseOptions {
  members: number;
  chunk_rows: number;
}

export function ensembleOptions(members: number): Record<keyof EnsembleOptions, Option> {
  return {
    base: { type: 'text', default: 'hoeffding_tree' },
    base_options: { type: 'text', default: '{}' },
    members: { type: 'integer', default: members, min: 1, max: 100 },
    chunk_rows: { type: 'integer', default: 500, min: 2, max: 1_000_000 },
  };
}

export interface Trained extends Voter {
  /** Its chunk's number, from 1, and the time of that chunk's first row. */
  readonly chunk: number;
  readonly since: number;
  weight: number;
  /** Its loss on the open chunk, for an ensemble that keeps one. */
  loss: number;
}

export interface Ensemble<Own> {
  /** Newest first. */
  members: Trained[];
  /** Models that are no ordinary members, by their role. */
  readonly others: Map<string, Trained>;
  /** The latest chunk's number, the time of its first row, and its labelled rows, which are 0 once it has closed. */
  chunk: number;
  since: number;
  rows: number;
  readonly own: Own;
}

/** What tells one kind of ensemble from another. */
export interface Method<Own> {
  create(): Own;
  probabilities(ensemble: Ensemble<Own>, row: Row): Probabilities;
  /** Adds a labelled row to the open chunk, and returns what the ensemble predicted for it. */
  learn(ensemble: Ensemble<Own>, row: Row): Label;
  closeChunk(ensemble: Ensemble<Own>): void;
}

/** A chunk spans at most this part of a bounded window, since its member leaves with its first row. */
const CHUNK_SHARE = 1 / 4;

export function recruit(base: Base, { chunk, since }: Ensemble<unknown>): Trained {
  const { state, rows } = base.create();
  return { state, rows, chunk, since, weight: 0, loss: 0 };
}

export function inRole(base: Base, ensemble: Ensemble<unknown>, role: string): Trained {
  if (!ensemble.others.has(role)) ensemble.others.set(role, recruit(base, ensemble));
  return ensemble.others.get(role)!;
}

export function release({ others }: Ensemble<unknown>, role: string): Trained {
  const member = others.get(role)!;
  others.delete(role);
  return member;
}

/** The members' opinions, in their order, averaged by their weights. Empty if no member has any weight. */
export function average(members: readonly Trained[], opinions: readonly Probabilities[]): Probabilities {
  const votes = new Map<string, number>();
  members.forEach(({ weight }, i) => {
    if (weight > 0) for (const [label, probability] of opinions[i]) addVote(votes, label, weight * probability);
  });
  return normalize(votes);
}

function convert<Own>(ensemble: Ensemble<Own>, change: (state: unknown) => unknown): Ensemble<Own> {
  const changed = (member: Trained): Trained => ({ ...member, state: change(member.state) });
  return {
    ...ensemble,
    members: ensemble.members.map(changed),
    others: new Map([...ensemble.others].map(([role, member]) => [role, changed(member)])),
  };
}

function describeMember(role: string, { chunk, rows, weight }: Trained): Record<string, Value> {
  return { role, chunk, count: rows, weight };
}

export function chunked<Own>(
  { window, options }: Call<EnsembleOptions>,
  base: Base,
  method: Method<Own>,
): Learner<Ensemble<Own>> {
  const span = { ...window, size: window.size * CHUNK_SHARE };
  const predict = (ensemble: Ensemble<Own>, row: Row): Label => likeliest(method.probabilities(ensemble, row));

  function close(ensemble: Ensemble<Own>): void {
    method.closeChunk(ensemble);
    ensemble.rows = 0;
  }

  function followWindow(ensemble: Ensemble<Own>, time: number): void {
    if (ensemble.rows > 0 && hasLeft(span, ensemble.since, time)) close(ensemble);
    ensemble.members = ensemble.members.filter(({ since }) => !hasLeft(window, since, time));
    for (const [role, { since }] of ensemble.others) if (hasLeft(window, since, time)) ensemble.others.delete(role);
  }

  return {
    create: () => ({ members: [], others: new Map(), chunk: 0, since: 0, rows: 0, own: method.create() }),
    step(ensemble, row, time) {
      if (window.size < Infinity) followWindow(ensemble, time);
      if (labelOf(row) === null) return predict(ensemble, row);
      if (ensemble.rows++ === 0) Object.assign(ensemble, { chunk: ensemble.chunk + 1, since: time });
      const predicted = method.learn(ensemble, row);
      if (ensemble.rows >= options.chunk_rows) close(ensemble);
      return predicted;
    },
    predict,
    probabilities: (ensemble, row) => method.probabilities(ensemble, row),
    describe: ({ members, others }) => [
      ...[...others].map(([role, member]) => describeMember(role, member)),
      ...members.map((member) => describeMember('member', member)),
    ],
    save: (ensemble) => convert(ensemble, (state) => base.save(state)),
    load: (saved) => convert(saved, (state) => base.load(state)),
  };
}
