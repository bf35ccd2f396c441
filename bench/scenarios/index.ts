import type { Scenario } from '../harness/figures.js';
import { PATTERN_SCENARIOS } from '../patterns/index.js';
import { PROFILE_SCENARIOS } from '../profiles/index.js';
import { DELIVERY_SCENARIOS } from '../delivery/index.js';
import { CONSOLE_SCENARIOS } from '../console/index.js';
import { STREAM_SCENARIOS } from '../streams/index.js';
import { LEARNER_SCENARIOS } from '../learners/index.js';
import { CLUSTER_SCENARIOS } from '../clusters/index.js';
import { SYNOPSIS_SCENARIOS } from '../synopses/index.js';
import { DOCUMENT_SCENARIOS } from '../documents/index.js';
import { respelled, rulebook } from '../rulebook/index.js';
import { weblog } from '../weblog/index.js';
import { ablation } from './ablation.js';
import { churn } from './churn.js';
import { drift } from './drift.js';
import { history } from './history.js';
import { hotKey } from './hot-key.js';
import { hundredThousand } from './hundred-thousand.js';
import { idle } from './idle.js';
import { joins } from './joins.js';
import { largeBuild } from './large-build.js';
import { many } from './many.js';
import { manyTables } from './many-tables.js';
import { memory } from './memory.js';
import { oneRow } from './one-row.js';
import { operators } from './operators.js';
import { register } from './register.js';
import { rivals } from './rivals.js';
import { slowNeighbour } from './slow-neighbour.js';
import { unshared } from './unshared.js';
import { wideRows } from './wide-rows.js';
import { writers } from './writers.js';

/** By name, in the order in which they run and are reported. */
export const SCENARIOS: Record<string, Scenario> = {
  many,
  rulebook,
  respelled,
  weblog,
  'one-row': oneRow,
  history,
  writers,
  register,
  memory,
  joins,
  rivals,
  ablation,
  operators,
  drift,
  'slow-neighbour': slowNeighbour,
  idle,
  churn,
  'hot-key': hotKey,
  'wide-rows': wideRows,
  'many-tables': manyTables,
  unshared,
  'hundred-thousand': hundredThousand,
  'large-build': largeBuild,
  ...PATTERN_SCENARIOS,
  ...PROFILE_SCENARIOS,
  ...DELIVERY_SCENARIOS,
  ...CONSOLE_SCENARIOS,
  ...STREAM_SCENARIOS,
  ...LEARNER_SCENARIOS,
  ...CLUSTER_SCENARIOS,
  ...SYNOPSIS_SCENARIOS,
  ...DOCUMENT_SCENARIOS,
};
