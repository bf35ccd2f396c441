// Association rules (Agrawal and Srikant, 1994) from the itemsets of any miner.
import {
  type Aggregate,
  type Column,
  defineAggregate,
  type Option,
  type OptionValue,
  type Value,
} from '../core/aggregate.js';
import { makeCall } from '../core/call.js';
import { compareItems, type Counted, type Items, keyOf, MOST_ITEMSETS, refuse } from './itemset.js';
import {
  ITEMSET,
  itemsetAggregate,
  type Mined,
  type Miner,
  MINER_OPTIONS,
  type MinerOptions,
  tableRunner,
} from './miner.js';

interface RuleOptions {
  readonly confidence: number;
  readonly max_consequent: number | null;
}

type Options = RuleOptions & { readonly algorithm: string } & Record<string, OptionValue>;

const COLUMNS: readonly Column[] = [
  { name: 'antecedent', type: ITEMSET },
  { name: 'consequent', type: ITEMSET },
  { name: 'count', type: 'bigint' },
  ...['support', 'confidence', 'lift'].map((name) => ({ name, type: 'double precision' })),
];

/** Every frequent itemset. Its count is the highest among the closed itemsets that hold it. */
function fromClosed(closed: readonly Counted[], longest: number | null): Counted[] {
  const found: Counted[] = [];
  const extend = (prefix: Items, holders: readonly Counted[]): void => {
    const later = new Map<string, Counted[]>();
    for (const holder of holders) {
      for (const item of holder.items.slice(prefix.length && holder.items.indexOf(prefix.at(-1)!) + 1))
        if (!later.get(item)?.push(holder)) later.set(item, [holder]);
    }
    // The last items have the fewest extensions, so a very long itemset meets the limit before it is deep.
    for (const item of [...later.keys()].sort().reverse()) {
      const [items, within] = [[...prefix, item], later.get(item)!];
      if (found.push({ items, count: within[0].count }) > MOST_ITEMSETS) refuse();
      if (items.length !== longest) extend(items, within);
    }
  };
  extend(
    [],
    closed.toSorted((a, b) => b.count - a.count),
  );
  return found;
}

function rules({ total, itemsets }: Mined, { confidence, max_consequent }: RuleOptions): Value[][] {
  const counts = new Map(itemsets.map(({ items, count }) => [keyOf(items), count]));
  const found: Value[][] = [];
  for (const { items, count } of itemsets.sort((a, b) => compareItems(a.items, b.items))) {
    // Moving an item to the consequent never raises the confidence, so only rules that hold are taken further.
    const move = (antecedent: Items, consequent: Items, from: number): void => {
      if (antecedent.length === 1 || consequent.length === max_consequent) return;
      for (let i = from; i < antecedent.length; i++) {
        const [left, right] = [antecedent.toSpliced(i, 1), [...consequent, antecedent[i]]];
        const share = count / counts.get(keyOf(left))!;
        if (share < confidence) continue;
        const lift = (share * total) / counts.get(keyOf(right))!;
        if (found.push([left, right, count, count / total, share, lift]) > MOST_ITEMSETS)
          refuse('raise support or confidence, or set max_length or max_consequent', 'rules');
        move(left, right, i);
      }
    };
    move(items, [], 0);
  }
  return found;
}

export function associationRules(miners: readonly Miner[]): Aggregate {
  // A rule needs its itemset and the subsets in one result, which SWIM's delay would not give.
  const passedOn = miners
    .flatMap(({ options }) => Object.entries<Option>(options))
    .filter(([name]) => !(name in MINER_OPTIONS) && name !== 'delay');
  const { support, ...limits } = MINER_OPTIONS;
  return defineAggregate<unknown, Options>({
    name: 'association_rules',
    parameters: [{ name: 'items', kind: 'items' }],
    options: {
      support,
      confidence: { type: 'number', min: 0, max: 1 },
      algorithm: { type: 'text', default: miners[0].name, choices: miners.map(({ name }) => name) },
      max_consequent: { type: 'integer', default: null, min: 1 },
      ...limits,
      ...Object.fromEntries(passedOn.map(([name, option]) => [name, { ...option, default: null }])),
    },
    returns: { columns: COLUMNS },
    prepare(call) {
      const { algorithm, confidence, max_consequent, ...others } = call.options;
      const miner = miners.find(({ name }) => name === algorithm)!;
      const given = Object.fromEntries(Object.entries(others).filter(([, value]) => value !== null));
      const options = makeCall([], itemsetAggregate(miner), call.arguments, given, call.window)
        .options as unknown as MinerOptions;
      const mining = miner.prepare({ ...call, options: miner.closed ? { ...options, max_length: null } : options });
      return tableRunner(mining, COLUMNS, ({ total, itemsets }) => {
        return rules(
          { total, itemsets: miner.closed ? fromClosed(itemsets, options.max_length) : itemsets },
          { confidence, max_consequent },
        );
      });
    },
  });
}
