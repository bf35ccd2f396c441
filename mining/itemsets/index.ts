import type { Aggregate } from '../core/aggregate.js';
import { afpim } from './afpim.js';
import { associationRules } from './association-rules.js';
import { frequentItemsets } from './frequent-itemsets.js';
import { lossyItemsets } from './lossy-itemsets.js';
import { itemsetAggregate, type Miner } from './miner.js';
import { moment } from './moment.js';
import { swim } from './swim.js';

const MINERS: readonly Miner[] = [frequentItemsets, swim, moment, afpim, lossyItemsets];

export const ITEMSETS: readonly Aggregate[] = [...MINERS.map(itemsetAggregate), associationRules(MINERS)];
