import type { RuleName } from '../../rete/core/rules.js';
import { batches, labWithHistory, seven } from '../fedwire/workload.js';
import { type Scenario, charted } from '../harness/figures.js';
import type { Timing } from '../harness/lab.js';
import { interleave } from '../harness/timing.js';

const WITHOUT: Record<string, RuleName[]> = {
  'transitivity inference': ['transitivity'],
  'conditional materialization': ['conditional-materialization'],
  'join ordering': ['join-order'],
  sharing: ['share-subplans', 'share-constants', 'predicate-index'],
};

const VARIANTS: [label: string, disabled: RuleName[]][] = [
  ['every optimization', []],
  ...Object.entries(WITHOUT).map(([name, rules]): [string, RuleName[]] => [`without ${name}`, rules]),
  ['no optimization', Object.values(WITHOUT).flat()],
];

export const ablation: Scenario = {
  title: "ARGUS's experiment: the seven profiles without each optimization",
  method: 'The wait for one batch, with all seven registered and rules switched off by --disable-rule.',
  async run(bench) {
    const contenders: Record<string, () => Promise<Timing>> = {};
    for (const [label, disabled] of VARIANTS) {
      const lab = await (await labWithHistory(bench)).start(disabled);
      contenders[label] = batches(bench, await lab.watch(await seven(lab)));
    }
    return Object.entries(await interleave(contenders)).map(([label, { wait }]) => charted(label, wait));
  },
};
