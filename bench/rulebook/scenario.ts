import { againstBare, type Figure, figure, milliseconds, ratio, type Scenario } from '../harness/figures.js';
import type { Book } from './book.js';
import { ADDITIONS, BATCHES, measure, type Measures, SINGLE_ROWS } from './measure.js';
import { BATCH, HISTORY, type Pair, POLLED } from './traffic.js';

const [USUAL, LARGE] = [2_000, 10_000];

const spelled = (count: number): string => count.toLocaleString('en-US');

const METHOD = [
  `The history has ${spelled(HISTORY)} rows, and a batch ${spelled(BATCH)}.`,
  `Times are medians of ${BATCHES} batches, ${SINGLE_ROWS} single rows, and ${ADDITIONS} added rules of each kind.`,
  `Running each rule on the new rows is timed for one rule in ${POLLED}, and scaled up.`,
].join(' ');

/** `description` says what the book holds. With `alsoLarge`, it is measured again with five times the rules. */
export function bookScenario(book: Book, title: string, description: string, alsoLarge = false): Scenario {
  return {
    title,
    method: `${description} ${METHOD}`,
    async run(bench) {
      const usual = await measure(bench, book, bench.rules ?? bench.scaled(USUAL));
      if (bench.rules !== undefined || !alsoLarge) return figuresOf(usual);
      const large = await measure(bench, book, bench.scaled(LARGE));
      const growth = `a batch: ${spelled(large.rules)} rules against ${spelled(usual.rules)}`;
      return [
        ...figuresOf(usual),
        ...figuresOf(large).map((shown) => (shown.unit === 'MB' ? shown : { ...shown, target: undefined })),
        ratio(growth, large.insert.argus, usual.insert.argus, { atMost: 3 }),
      ];
    },
  };
}

function figuresOf(measures: Measures): Figure[] {
  const { insert, polling, oneRow, register } = measures;
  const compared = (what: string, { argus, bare }: Pair): Figure[] =>
    againstBare(what, { total: argus }, { total: bare });
  return [
    milliseconds('bare insert', insert.bare),
    milliseconds('insert plus wait', insert.argus),
    milliseconds('each rule run on the new rows', polling),
    ratio('insert plus wait, against a bare insert', insert.argus, insert.bare, { atMost: 12 }),
    ratio('faster than running each rule on the new rows', polling, insert.argus, { atLeast: 50 }),
    milliseconds('one row, insert plus wait', oneRow.argus),
    ratio('one row, against a bare batch', oneRow.argus, insert.bare, { atMost: 0.4 }),
    milliseconds('registering them', register),
    ratio('registering, against running each rule on the new rows', register, polling, { atMost: 1.5 }),
    ...[...measures.addition].map(([kind, time]) => figure(`adding one ${kind} rule`, time, 'ms', { atMost: 1000 })),
    ...compared('updates', measures.update),
    ...compared('deletes', measures.delete),
    figure('raised by the history and the inserts', measures.alerts, 'alerts'),
    figure("the engine's peak memory", measures.megabytes, 'MB', { atMost: 500 }),
  ].map((shown) => ({ ...shown, label: `${spelled(measures.rules)} rules, ${shown.label}` }));
}
