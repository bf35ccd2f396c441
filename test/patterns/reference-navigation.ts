// What MATCH_RECOGNIZE's DEFINE and MEASURES can read.
import { type Aggregate, type Expr, fold, type Row } from './reference-values.js';

export interface Taken {
  at: number;
  variable: string;
  excluded: boolean;
}

export interface Frame {
  partition: Row[];
  subsets: Record<string, string[]>;
  matchNumber: number;
  /** The match up to and including the current row. */
  running: Taken[];
  final: Taken[];
}

export interface Scope {
  /** A variable or a subset. With none, every row of the match. */
  of?: string;
  semantics?: 'RUNNING' | 'FINAL';
}

export interface Navigation extends Scope {
  end?: 'FIRST' | 'LAST';
  offset?: number;
  /** Negative for PREV, positive for NEXT. */
  shift?: number;
}

export function rowsOf(frame: Frame, { of, semantics }: Scope): Taken[] {
  const rows = semantics === 'FINAL' ? frame.final : frame.running;
  return rows.filter(({ variable }) => of === undefined || (frame.subsets[of] ?? [of]).includes(variable));
}

function find(frame: Frame, navigation: Navigation): Taken | undefined {
  const rows = rowsOf(frame, navigation);
  return (navigation.end === 'FIRST' ? rows : rows.toReversed())[navigation.offset ?? 0];
}

const qualified = (name: string, { of }: Scope) => (of ? `${of}.${name}` : name);
const call = (name: string, inner: string, { semantics }: Scope) =>
  `${semantics ? `${semantics} ` : ''}${name}(${inner})`;

function printNavigation(inner: string, navigation: Navigation): string {
  const { end, offset, shift } = navigation;
  const logical = end ? call(end, offset === undefined ? inner : `${inner}, ${offset}`, navigation) : inner;
  if (shift === undefined) return logical;
  return `${shift < 0 ? 'PREV' : 'NEXT'}(${logical}${Math.abs(shift) === 1 ? '' : `, ${Math.abs(shift)}`})`;
}

export function column(name: string, navigation: Navigation = {}): Expr<Frame> {
  return {
    sql: printNavigation(qualified(name, navigation), navigation),
    value(frame) {
      const found = find(frame, navigation);
      return found ? (frame.partition[found.at + (navigation.shift ?? 0)]?.[name] ?? null) : null;
    },
  };
}

export function classifier(navigation: Omit<Navigation, 'shift'> = {}): Expr<Frame> {
  return {
    sql: printNavigation(`CLASSIFIER(${navigation.of ?? ''})`, navigation),
    value: (frame) => find(frame, navigation)?.variable ?? null,
  };
}

export function aggregate(name: Aggregate, argument: string, scope: Scope = {}): Expr<Frame> {
  return {
    sql: call(name, qualified(argument, scope), scope),
    value: (frame) =>
      fold(
        name,
        rowsOf(frame, scope).map(({ at }) => (argument === '*' ? 1 : frame.partition[at][argument])),
      ),
  };
}

export const matchNumber: Expr<Frame> = { sql: 'MATCH_NUMBER()', value: (frame) => frame.matchNumber };
