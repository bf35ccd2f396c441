// What K*SQL's expressions can read: paths through the tree of a match.
import { type Aggregate, binary, type Expr, fold, logical, type Row } from './reference-values.js';

export interface Occurrence {
  name: string;
  /** Its first row. */
  at: number;
  /** The occurrences of the labels around it. */
  inside: Occurrence[];
}

export interface Tree {
  partition: Row[];
  /** Oldest first, open ones included. */
  occurrences: Occurrence[];
  /** The variables of a label, for PREV to name rows by position. */
  shapeOf(name: string): string[];
  /** Within an aggregate: the occurrence whose term this is, and those around it. */
  pinned?: Occurrence[];
}

interface Step {
  name: string;
  pick?: string;
  offset: number;
}

export interface Reader extends Expr<Tree> {
  steps: Step[];
  aggregated: boolean;
}

function parseSteps(texts: string[]): Step[] {
  return texts.map((text) => {
    const [, pick, name, offset] = /^(?:(FIRST|LAST|PREV)\()?(\w+)(?:, (\d+))?\)?$/.exec(text)!;
    return { name, pick, offset: Number(offset ?? 0) };
  });
}

function plainSteps(steps: Step[]): Step[] {
  const end = steps.findIndex(({ pick }) => pick === 'FIRST' || pick === 'LAST');
  return end < 0 ? steps : steps.slice(0, end);
}

export const deepestPlain = (steps: Step[]) => plainSteps(steps).at(-1)?.name;

export function readersOf(expr: Expr<Tree>): Reader[] {
  return 'steps' in expr ? [expr as Reader] : (expr.operands ?? []).flatMap(readersOf);
}

function rowAt(tree: Tree, steps: Step[]): Row | undefined {
  let found: Occurrence | undefined;
  for (const [i, step] of steps.entries()) {
    const scope = found;
    const candidates = tree.occurrences.filter(
      ({ name, inside }) => name === step.name && (!scope || inside.includes(scope)),
    );
    const pinned = i < plainSteps(steps).length ? tree.pinned?.find(({ name }) => name === step.name) : undefined;
    found = pinned ?? (step.pick === 'FIRST' ? candidates : candidates.toReversed())[step.offset];
    if (!found) return undefined;
    if (step.pick === 'PREV') {
      const shape = tree.shapeOf(step.name);
      const from = found.at - shape.length;
      return from < 0 ? undefined : tree.partition[from + shape.indexOf(steps.at(-1)!.name)];
    }
  }
  // With no steps it is a partition column, which every row has.
  return tree.partition[found?.at ?? 0];
}

/** As it is written in a query: `ref('R.LAST(L).ts')`. */
export function ref(sql: string): Reader {
  const parts = sql.split('.');
  const steps = parseSteps(parts.slice(0, -1));
  return { sql, steps, aggregated: false, value: (tree) => rowAt(tree, steps)?.[parts.at(-1)!.toLowerCase()] ?? null };
}

function over(
  name: Aggregate,
  sql: string,
  paths: Step[][],
  term: (tree: Tree) => ReturnType<Reader['value']>,
): Reader {
  const deepest = paths.map(plainSteps).reduce((a, b) => (b.length > a.length ? b : a));
  const isTerm = ({ name, inside }: Occurrence) =>
    name === deepest.at(-1)!.name &&
    deepest.slice(0, -1).every((step) => inside.some((outer) => outer.name === step.name));
  return {
    sql: `${name}(${sql})`,
    steps: paths.flat(),
    aggregated: true,
    value: (tree) =>
      fold(
        name,
        tree.occurrences
          .filter(isTerm)
          .map((occurrence) => term({ ...tree, pinned: [occurrence, ...occurrence.inside] })),
      ),
  };
}

export const total = (name: Exclude<Aggregate, 'COUNT'>, argument: Expr<Tree>) =>
  over(
    name,
    argument.sql,
    readersOf(argument).map(({ steps }) => steps),
    argument.value,
  );
export const count = (path: string) => over('COUNT', path, [parseSteps(path.split('.'))], () => 1);

export function isToken(path: string, test: 'open' | 'close' | 'attribute', name: string, value?: string): Expr<Tree> {
  const named = logical(
    binary(ref(`${path}.type`), '=', test === 'attribute' ? 'attr' : test),
    'AND',
    binary(ref(`${path}.token`), '=', name),
  );
  if (value === undefined) return { ...named, sql: `${path} = ${test}('${name}')` };
  return {
    ...logical(named, 'AND', binary(ref(`${path}.value`), '=', value)),
    sql: `${path} = ${test}('${name}', '${value}')`,
  };
}
