import { CLASSIFIERS } from '../../mining/classifiers/index.js';
import { type Figure, figure, ratio, type Scenario } from '../harness/figures.js';
import { type Dataset, generated, publicDatasets, shuffled, weather } from './data.js';
import { accuracy, predictAll, repeatingAccuracy, rowsPerCpuSecond } from './prequential.js';
import { runRiver } from './river.js';

/** The models that both have. River's nearest neighbours is too slow for a long stream. */
const SHARED = [
  { name: 'naive_bayes', model: 'naive_bayes.GaussianNB', mostRows: Infinity },
  { name: 'hoeffding_tree', model: 'tree.HoeffdingTreeClassifier', mostRows: Infinity },
  { name: 'knn', model: 'neighbors.KNNClassifier', mostRows: 4200 },
];

/** A shorter run is over before its time can be measured. */
const LEAST_TIMED_ROWS = 4000;

async function againstRiver(dataset: Dataset): Promise<Figure[]> {
  const runs = SHARED.map(({ name, model, mostRows }) => ({ name, model, rows: dataset.rows.slice(0, mostRows) }));
  const results = await runRiver(runs.map(({ model, rows }) => ({ model, rows, task: 'classify' })));
  return runs.flatMap(({ name, rows }, i) => {
    const what = `${dataset.name}, ${name}`;
    const rival = accuracy(rows, results[i].outputs);
    const figures = [
      figure(`${what}: accuracy`, accuracy(rows, predictAll(name, rows)), '%', {
        atLeast: Math.round((rival - 1) * 100) / 100,
      }),
      figure(`${what}: accuracy of River ${results[i].version}`, rival, '%'),
      ...(dataset.sticky
        ? [figure(`${what}: accuracy of repeating the previous label`, repeatingAccuracy(rows), '%')]
        : []),
    ];
    if (rows.length < LEAST_TIMED_ROWS) return figures;
    const speed = rowsPerCpuSecond(name, rows);
    return [
      ...figures,
      figure(`${what}: speed`, speed, 'rows/CPU s'),
      ratio(`${what}: speed against River`, speed, results[i].rowsPerCpuSecond, { atLeast: 20 }),
    ];
  });
}

const classifiers: Scenario = {
  title: 'Classifiers beside River, in memory',
  method:
    'Each row is predicted and then learnt, with default options on both sides. ' +
    'Nearest neighbours sees at most the first 4,200 rows. ' +
    'Speed is rows per CPU second of that loop: for Argus the median of five runs after a warm-up, ' +
    'and for River one run. ' +
    'RIVER_PYTHON names a Python that has River. ARGUS_BENCH_DATA may name a directory with electricity.csv, ' +
    'iris.csv and heart_cleveland.csv.',
  async run(bench) {
    const real = publicDatasets().flatMap((dataset) =>
      dataset.rows.length < LEAST_TIMED_ROWS ? [dataset, shuffled(dataset, bench.seed)] : [dataset],
    );
    const figures: Figure[] = [];
    for (const dataset of [generated(bench.scaled(50_000), bench.seed), weather(), ...real])
      figures.push(...(await againstRiver(dataset)));
    return figures;
  },
};

const conceptDrift: Scenario = {
  title: 'Classifiers after a change of concept',
  method:
    'The rule behind the labels changes after 40,000 generated rows. ' +
    'Accuracy is over the 5,000 rows that start 5,000 rows later; noise limits it to about 95%.',
  run(bench) {
    const [change, span] = [bench.scaled(40_000), bench.scaled(5000)];
    const { rows } = generated(change + 2 * span, bench.seed, change);
    return Promise.resolve(
      CLASSIFIERS.flatMap(({ name }) => [
        figure(
          `${name}: accuracy after the change`,
          accuracy(rows.slice(-span), predictAll(name, rows).slice(-span)),
          '%',
        ),
        figure(`${name}: speed`, rowsPerCpuSecond(name, rows), 'rows/CPU s'),
      ]),
    );
  },
};

export const LEARNER_SCENARIOS: Record<string, Scenario> = { classifiers, 'concept-drift': conceptDrift };
