// What the planner hands over to be built.
import type { Compiled } from '../../../rete/compile.js';
import type { Definition } from '../../catalog/definitions.js';
import type { Lane } from './lane.js';
import type { Family } from './layout.js';
import type { Place } from './members.js';

/** A running profile that is to move to a new plan. */
export interface Mover extends Place {
  readonly version: number;
  readonly group: string | null;
}

export interface GroupPlan {
  readonly id: string;
  readonly shape: string;
  readonly compiled: Compiled;
  readonly family?: Family;
  readonly newcomers: readonly (Place & Definition)[];
  readonly movers: readonly Mover[];
  /** The lane of the movers. */
  readonly home?: Lane;
}
