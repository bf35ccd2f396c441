// K*SQL, with nested words.
import { deepestPlain, type Occurrence, readersOf, type Tree } from './reference-occurrences.js';
import { childrenOf, parses, type Pattern, printPattern, variablesOf } from './reference-pattern.js';
import { evaluate, type Expr, type Output, partitions, printItems, type Row } from './reference-values.js';

export interface Ksql {
  select: Record<string, Expr<Tree>>;
  /** A column, or a path with the element that it splits by and the place of the key among that element's tokens. */
  partitionBy?: string | { path: string; element: string; position: number };
  orderBy: string;
  pattern: Pattern;
  mode?: 'AFTER MATCH SKIP PAST LAST ROW' | 'AFTER MATCH SKIP TO NEXT ROW' | 'ALL MATCHES';
  /** The variables that `isElement` names. */
  elements?: string[];
  conjuncts: Expr<Tree>[];
}

export class CompileError extends Error {}

export function printKsql(
  { select, partitionBy, orderBy, pattern, mode, elements = [], conjuncts }: Ksql,
  table: string,
): string {
  const where = [...elements.map((name) => `isElement(${name})`), ...conjuncts.map(({ sql }) => sql)];
  const partition = partitionBy
    ? ` PARTITION BY ${typeof partitionBy === 'string' ? partitionBy : partitionBy.path}`
    : '';
  return `SELECT ${printItems(select)}
  FROM ${table}${partition} ORDER BY ${orderBy}
  AS PATTERN (${printPattern(pattern)})
    ${mode ?? ''}${where.length > 0 ? `\n  WHERE ${where.join('\n    AND ')}` : ''}`;
}

/** Where each name is written, in the order in which they end. */
export function placesOf(whole: Pattern) {
  const places: {
    name: string;
    starts: number;
    ends: number;
    repeats: boolean;
    labels: string[];
    variables: string[];
  }[] = [];
  let position = 0;
  (function visit(pattern: Pattern, repeats: boolean, labels: string[]) {
    const starts = position++;
    const node = typeof pattern === 'string' ? undefined : pattern;
    const name = typeof pattern === 'string' ? pattern : node?.kind === 'label' ? node.name : undefined;
    for (const child of childrenOf(pattern))
      visit(child, repeats || (node?.kind === 'repeat' && node.max > 1), name ? [...labels, name] : labels);
    if (name) places.push({ name, starts, ends: position++, repeats, labels, variables: variablesOf(pattern) });
  })(whole, false, []);
  return places;
}

export function schedule(pattern: Pattern, conjunct: Expr<Tree>) {
  const places = placesOf(pattern);
  const readers = readersOf(conjunct);
  const anchor = places.findLast(({ name }) =>
    readers.some(({ steps, aggregated }) => !aggregated && deepestPlain(steps) === name),
  );
  const looksAhead =
    anchor &&
    readers.some(({ steps }) =>
      steps.some((step) => places.find(({ name }) => name === step.name)!.starts > anchor.ends),
    );
  if (looksAhead && anchor.repeats) throw new CompileError();
  return { conjunct, anchor: anchor?.name, atEnd: !anchor || looksAhead };
}

/** The place after the close that matches the token at `at`, if that is an open. */
export function elementEnd(tokens: Row[], at: number): number | undefined {
  if (tokens[at].type !== 'open') return undefined;
  for (let depth = 0; at < tokens.length; at++) {
    depth += Number(tokens[at].type === 'open') - Number(tokens[at].type === 'close');
    if (depth === 0) return at + 1;
  }
  return undefined;
}

function split({ partitionBy, orderBy }: Ksql, rows: Row[]): Row[][] {
  if (typeof partitionBy !== 'object') return partitions(rows, partitionBy, orderBy);
  const [tokens] = partitions(rows, undefined, orderBy);
  const keyed: Row[] = [];
  for (let at = 0; at < tokens.length;) {
    const element = tokens[at].token === partitionBy.element ? tokens.slice(at, elementEnd(tokens, at) ?? at) : [];
    const key = element[partitionBy.position]?.[partitionBy.path.split('.').at(-1)!] ?? null;
    keyed.push(...element.map((token) => ({ ...token, key })));
    at += Math.max(1, element.length);
  }
  return partitions(keyed, 'key', orderBy);
}

/** Every parse from `start` that passes each conjunct, the preferred first. */
function* matchesAt(query: Ksql, partition: Row[], start: number) {
  const places = placesOf(query.pattern);
  const tests = query.conjuncts.map((conjunct) => schedule(query.pattern, conjunct));
  const treeOf = (occurrences: Occurrence[]): Tree => ({
    partition,
    occurrences,
    shapeOf: (wanted) => places.find(({ name }) => name === wanted)!.variables,
  });
  const pass = (due: typeof tests, occurrences: Occurrence[]) =>
    due.every(({ conjunct }) => conjunct.value(treeOf(occurrences)) === true);
  const initial = { at: start, occurrences: [] as Occurrence[], open: [] as Occurrence[] };
  const ending = (name: string, state: typeof initial) =>
    pass(
      tests.filter(({ anchor, atEnd }) => anchor === name && !atEnd),
      state.occurrences,
    )
      ? state
      : undefined;

  for (const { at, occurrences } of parses(query.pattern, initial, {
    length: partition.length,
    take(name, { at, occurrences, open }) {
      const end = query.elements?.includes(name) ? elementEnd(partition, at) : at + 1;
      return end === undefined
        ? undefined
        : ending(name, { at: end, occurrences: [...occurrences, { name, at, inside: open }], open });
    },
    enter(group, { at, occurrences, open }) {
      const occurrence = { name: 'name' in group ? group.name : '', at, inside: open };
      return { at, occurrences: [...occurrences, occurrence], open: [...open, occurrence] };
    },
    leave: (_, state) => ending(state.open.at(-1)!.name, { ...state, open: state.open.slice(0, -1) }),
  })) {
    const due = tests.filter(
      ({ anchor, atEnd }) => atEnd && (!anchor || occurrences.some(({ name }) => name === anchor)),
    );
    if (pass(due, occurrences)) yield { end: at, tree: treeOf(occurrences) };
  }
}

export function ksql(query: Ksql, rows: Row[]): Output[] {
  return split(query, rows).flatMap((partition) => {
    const outputs: Output[] = [];
    for (let start = 0, next = 1; start < partition.length; start = next++) {
      const ends = new Set<number>();
      for (const { end, tree } of matchesAt(query, partition, start)) {
        const data = evaluate(query.select, tree);
        if (end === start) {
          // Dropped, but still the preferred parse: only ALL MATCHES looks further.
          if (query.mode !== 'ALL MATCHES') break;
        } else if (query.mode === 'ALL MATCHES') {
          if (!ends.has(end)) outputs.push({ data, identity: [partition[start], partition[end - 1]] });
          ends.add(end);
        } else {
          outputs.push({ data, identity: [partition[start]] });
          if (query.mode !== 'AFTER MATCH SKIP TO NEXT ROW') next = end;
          break;
        }
      }
    }
    return outputs;
  });
}
