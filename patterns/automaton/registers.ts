// A reference to earlier rows is not looked up, but kept up to date as the match grows, in a register.
// Registers hold values and not positions, so two threads with equal registers have the same future.
import { remember } from '../../common/collections.js';
import type { Value } from '../../values/value.js';
import { constant, type Expr, type Fold, type Pick, type Step } from '../core/rule.js';
import { type Environment, type Evaluator, evaluator } from './evaluate.js';
import type { Frame, Register, Registers } from './frame.js';
import { endsOccurrence, type Site } from './instructions.js';

type Reference = Pick | Fold;
type Change = (state: Register, frame: Frame) => Register;

export interface Update {
  readonly register: number;
  readonly change: Change;
  /** The registers that the new value depends on, its own perhaps among them. */
  readonly reads: ReadonlySet<number>;
}

const startsAt = ({ kind, name }: Site, { names }: Step): boolean =>
  names ? (kind === 'take' || kind === 'open') && names.includes(name) : kind === 'take';
const isInside = ({ labels }: Site, { names }: Step): boolean => names?.some((name) => labels.includes(name)) ?? false;
const isNewest = ({ from, offset }: Step): boolean => from === 'last' && offset === 0;

// A step's state is the inner state of the newest occurrence; or of the last few, newest first; or a count and that of
// the chosen one.
const listOf = (state: Register): readonly Register[] => (state ?? []) as readonly Register[];

function begin(step: Step, inner: (frame: Frame) => Register): Change {
  if (isNewest(step)) return (_state, frame) => inner(frame);
  if (step.from === 'last') return (state, frame) => [inner(frame), ...listOf(state).slice(0, step.offset)];
  return (state, frame) => {
    const [count = 0, chosen = null] = listOf(state) as [number?, Register?];
    return count > step.offset + 1 ? state : [count + 1, count === step.offset ? inner(frame) : chosen];
  };
}

function descend(step: Step, inner: Change): Change {
  if (isNewest(step)) return inner;
  if (step.from === 'last') return (state, frame) => [inner(listOf(state)[0], frame), ...listOf(state).slice(1)];
  return (state, frame) =>
    listOf(state)[0] === step.offset + 1 ? [step.offset + 1, inner(listOf(state)[1], frame)] : state;
}

function follow(path: readonly Step[], state: Register): Register {
  for (const step of path)
    if (!isNewest(step) && state)
      state =
        step.from === 'first'
          ? listOf(state)[1]
          : step.offset < listOf(state).length
            ? listOf(state)[step.offset]
            : null;
  return state;
}

/** An expression with what a site fixes filled in: its variable's name, and references to the row that it is taking. */
export function localize(expr: Expr, site: Site): Expr {
  if (expr.op === 'classifier' && expr.offset === 0) return constant(site.name);
  if (
    expr.op === 'pick' &&
    !expr.final &&
    site.kind === 'take' &&
    expr.path.every(
      (step, i) => isNewest(step) && (i < expr.path.length - 1 ? isInside(site, step) : startsAt(site, step)),
    )
  ) {
    return localize(expr.value, site);
  }
  return 'args' in expr ? { ...expr, args: expr.args.map((arg) => localize(arg, site)) } : expr;
}

export function applyUpdates(updates: readonly Update[], frame: Frame): void {
  if (updates.length === 0) return;
  const registers = frame.registers.slice();
  frame.registers = registers;
  for (const { register, change } of updates) registers[register] = change(registers[register], frame);
}

/** The registers of some expressions. */
export class Bank {
  readonly references: Reference[] = [];
  readonly #numbers = new Map<string, number>();

  constructor(readonly environment: Environment) {}

  get empty(): Registers {
    return this.references.map(() => null);
  }

  /** Adds the registers that it reads to `reads`. With no site, it is evaluated after the match or the row. */
  compile(expr: Expr, site?: Site, reads = new Set<number>()): Evaluator {
    return evaluator(site ? localize(expr, site) : expr, {
      ...this.environment,
      read: (reference) => this.#reader(reference, site, reads),
    });
  }

  registerOf(reference: Reference): number {
    return remember(
      this.#numbers,
      JSON.stringify({ ...reference, final: false }),
      () => this.references.push(reference) - 1,
    );
  }

  #reader(reference: Reference, site: Site | undefined, reads: Set<number>): Evaluator {
    const { path, final } = reference;
    const register = this.registerOf(reference);
    reads.add(register);
    const read: Evaluator = (frame) => {
      const value = follow(path, (final ? frame.finals : frame.registers)[register]);
      if (value === undefined) frame.inquiry.missing++;
      return (value ?? null) as Value;
    };
    if (
      reference.op === 'pick' ||
      !site ||
      path.length > 0 ||
      !isInside(site, { names: reference.each.names, from: 'last', offset: 0 })
    )
      return read;
    // An occurrence that is still open has its term too.
    const next = this.compile(reference.next, site, reads);
    return (frame) => {
      frame.sofar = read(frame);
      return next(frame);
    };
  }

  #change(reference: Reference, depth: number, site: Site, reads: Set<number>): Change | undefined {
    const step = reference.path.at(depth);
    if (step && startsAt(site, step))
      return begin(
        step,
        reference.op === 'pick' && depth === reference.path.length - 1
          ? this.#guarded(reference.value, site, reads)
          : () => null,
      );
    if (step) {
      const inner = isInside(site, step) ? this.#change(reference, depth + 1, site, reads) : undefined;
      return inner && descend(step, inner);
    }
    if (reference.op === 'pick' || !endsOccurrence(site, reference.each)) return undefined;
    const next = this.#guarded(reference.next, site, reads);
    return (state, frame) => {
      frame.sofar = (state ?? null) as Value;
      const value = next(frame);
      return state === undefined ? undefined : value;
    };
  }

  #guarded(expr: Expr, site: Site, reads: Set<number>): (frame: Frame) => Register {
    const value = this.compile(expr, site, reads);
    return (frame) => {
      const before = frame.inquiry.missing;
      const result = value(frame);
      return frame.inquiry.missing === before ? result : undefined;
    };
  }

  /**
   * What each site does to the registers, once all expressions are compiled.
   * Folds come last, since their terms read picks.
   */
  updates(sites: readonly Site[]): Map<Site, Update[]> {
    const updates = new Map(sites.map((site): [Site, Update[]] => [site, []]));
    for (const [register, reference] of this.references.entries()) {
      for (const [site, list] of updates) {
        const overwrites =
          reference.path.length > 0 && isNewest(reference.path[0]) && startsAt(site, reference.path[0]);
        const reads = new Set(overwrites ? [] : [register]);
        const change = this.#change(reference, 0, site, reads);
        if (change) list[reference.op === 'pick' ? 'unshift' : 'push']({ register, change, reads });
      }
    }
    return updates;
  }
}
