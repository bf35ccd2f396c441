import type { Bench } from '../harness/bench.js';
import type { Lab } from '../harness/lab.js';
import { peakMegabytes } from '../harness/process.js';
import { elapsed, median, medians } from '../harness/timing.js';
import type { Book, Rule } from './book.js';
import { checkRules } from './check.js';
import { BATCH, type Pair, Traffic } from './traffic.js';

export const BATCHES = 5;
export const SINGLE_ROWS = 51;
export const ADDITIONS = 3;

/** Times are in milliseconds. */
export interface Measures {
  rules: number;
  polling: number;
  register: number;
  insert: Pair;
  oneRow: Pair;
  update: Pair;
  delete: Pair;
  /** By kind of rule. */
  addition: Map<string, number>;
  /** How many were raised by the history and the inserts. */
  alerts: number;
  megabytes: number;
}

export async function measure(bench: Bench, book: Book, count: number): Promise<Measures> {
  const written = book.rules(count + 10 * ADDITIONS, bench.seed);
  const rules = written.slice(0, count);
  const traffic = await Traffic.start(bench, book);
  const { lab } = traffic;
  const rounds = async (times: number, write: (round: number) => Promise<Pair>): Promise<Pair> => {
    const pairs: Pair[] = [];
    for (let round = 0; round < times; round++) pairs.push(await write(round));
    await checkRules(lab);
    return medians(pairs);
  };

  const polling = await traffic.poll(rules);
  await lab.start();
  const measures = {
    rules: count,
    polling,
    register: await elapsed(() => lab.watch(rules)),
    insert: await rounds(BATCHES, () => traffic.insert(bench.scaled(BATCH))),
    oneRow: await rounds(SINGLE_ROWS, () => traffic.insert(1)),
    alerts: await lab.value<number>('SELECT count(*)::int FROM argus.alerts'),
    addition: await addEachKind(lab, written.slice(count)),
    update: await rounds(BATCHES, (batch) => traffic.update(batch)),
    delete: await rounds(BATCHES, (batch) => traffic.delete(batch)),
    megabytes: peakMegabytes(lab.engine?.pid ?? NaN),
  };
  await bench.clear();
  return measures;
}

async function addEachKind(lab: Lab, spare: Rule[]): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  for (const kind of new Set(spare.map((rule) => rule.kind).sort())) {
    const samples: number[] = [];
    for (const rule of spare.filter((other) => other.kind === kind).slice(0, ADDITIONS))
      samples.push(await elapsed(() => lab.watch([rule])));
    times.set(kind, median(samples));
  }
  return times;
}
