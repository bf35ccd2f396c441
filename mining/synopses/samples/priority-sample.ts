// Priority sampling over a moving window (Babcock, Datar and Motwani, 2002). A row can never be in the sample once
// `size` later rows have drawn lower priorities, which leaves about size × ln(rows / size) candidates.
import type { Value } from '../../core/aggregate.js';
import { toss } from '../core/coin.js';
import type { Sampler } from './reservoir.js';

interface Candidate {
  readonly value: Value;
  readonly priority: number;
  readonly serial: number;
  beaten: number;
}

interface Candidates {
  rows: number;
  expired: number;
  /** By ascending priority. Some may have expired. */
  readonly candidates: Candidate[];
}

export function prioritySample(size: number, seed: number): Sampler<Candidates> {
  return {
    create: () => ({ rows: 0, expired: 0, candidates: [] }),
    add(state, value, coin) {
      const { candidates, expired } = state;
      const priority = toss(coin, seed, state.rows);
      let [kept, place] = [0, 0];
      for (const candidate of candidates) {
        if (candidate.serial < expired || (candidate.priority > priority && ++candidate.beaten >= size)) continue;
        candidates[kept++] = candidate;
        if (candidate.priority <= priority) place = kept;
      }
      candidates.length = kept;
      candidates.splice(place, 0, { value, priority, serial: expired + state.rows++, beaten: 0 });
    },
    expire(state) {
      state.rows--;
      state.expired++;
    },
    sample: ({ candidates, expired }) =>
      candidates
        .filter(({ serial }) => serial >= expired)
        .slice(0, size)
        .map(({ value }) => value),
  };
}
