// SQL:2016 MATCH_RECOGNIZE, with WITHIN.
import { type Frame, rowsOf, type Taken } from './reference-navigation.js';
import { parses, type Pattern, printPattern } from './reference-pattern.js';
import { evaluate, type Expr, type Output, partitions, printItems, type Row } from './reference-values.js';

export interface Recognize {
  partitionBy?: string;
  orderBy: string;
  measures: Record<string, Expr<Frame>>;
  /** With none, ONE ROW PER MATCH. */
  allRows?: '' | 'SHOW EMPTY MATCHES' | 'OMIT EMPTY MATCHES' | 'WITH UNMATCHED ROWS';
  skip?: 'PAST LAST ROW' | 'TO NEXT ROW' | { to: '' | 'FIRST' | 'LAST'; of: string };
  pattern: Pattern;
  within?: number;
  /** Where the order is by time, it lies long ago or far ahead. Otherwise only a later row can pass a limit. */
  timedOut?: 'by row' | 'long ago' | 'far ahead';
  subsets?: Record<string, string[]>;
  define: Record<string, Expr<Frame>>;
}

/** The standard makes these exceptions, since the search could not go on. */
export class SkipError extends Error {}

/** Tells an unmatched row from a match that starts there. */
const UNMATCHED: Row = {};

export function printRecognize(query: Recognize, table: string): string {
  const { partitionBy, allRows, skip, within, timedOut } = query;
  const seconds = timedOut === 'long ago' ? 0 : timedOut === 'far ahead' ? 5e9 : undefined;
  const [order, limit] =
    seconds === undefined
      ? [query.orderBy, within]
      : [`to_timestamp(${query.orderBy} + ${seconds})`, `INTERVAL '${within} seconds'`];
  const subsets = Object.entries(query.subsets ?? {}).map(([name, members]) => `${name} = (${members.join(', ')})`);
  const clauses = [
    `${partitionBy ? `PARTITION BY ${partitionBy} ` : ''}ORDER BY ${order}`,
    `MEASURES ${printItems(query.measures)}`,
    allRows === undefined ? 'ONE ROW PER MATCH' : `ALL ROWS PER MATCH ${allRows}`,
    skip && `AFTER MATCH SKIP ${typeof skip === 'string' ? skip : `TO ${skip.to} ${skip.of}`}`,
    `PATTERN (${printPattern(query.pattern)})` +
      (within === undefined ? '' : ` WITHIN ${limit}`) +
      (timedOut ? ' TIMED OUT' : ''),
    subsets.length > 0 && `SUBSET ${subsets.join(', ')}`,
    `DEFINE ${Object.entries(query.define)
      .map(([name, { sql }]) => `${name} AS ${sql}`)
      .join(', ')}`,
  ];
  return `SELECT * FROM ${table} MATCH_RECOGNIZE (\n  ${clauses.filter(Boolean).join('\n  ')})`;
}

/** `late` is the most preferred parse that had begun, and wanted another row when its time was up. */
function matchAt(
  query: Recognize,
  base: Omit<Frame, 'running' | 'final'>,
  start: number,
): { match?: Frame; late?: Frame } {
  const { partition } = base;
  const frameOf = (taken: Taken[]) => ({ ...base, running: taken, final: taken });
  let late: Frame | undefined;
  const [preferred] = parses(
    query.pattern,
    { at: start, taken: [] as Taken[], exclusions: 0 },
    {
      length: partition.length + Number(query.timedOut === 'long ago'),
      take(variable, { at, taken: before, exclusions }) {
        if (
          at === partition.length ||
          Number(partition[at][query.orderBy]) - Number(partition[start][query.orderBy]) > (query.within ?? Infinity)
        ) {
          late ??= frameOf(before);
          return undefined;
        }
        const taken = [...before, { at, variable, excluded: exclusions > 0 }];
        const holds = !(variable in query.define) || query.define[variable].value(frameOf(taken)) === true;
        return holds ? { at: at + 1, taken, exclusions } : undefined;
      },
      enter: (_, state) => ({ ...state, exclusions: state.exclusions + 1 }),
      leave: (_, state) => ({ ...state, exclusions: state.exclusions - 1 }),
    },
  );
  return preferred ? { match: frameOf(preferred.taken) } : { late };
}

function resumeAt({ skip = 'PAST LAST ROW' }: Recognize, match: Frame, start: number): number {
  if (match.final.length === 0 || skip === 'TO NEXT ROW') return start + 1;
  if (skip === 'PAST LAST ROW') return start + match.final.length;
  const target = rowsOf(match, skip).at(skip.to === 'FIRST' ? 0 : -1);
  if (target === undefined || target.at === start) throw new SkipError();
  return target.at;
}

function outputsOf({ partitionBy, measures, allRows }: Recognize, match: Frame, first: Row): Output[] {
  if (allRows === undefined)
    return [
      {
        data: { ...(partitionBy && { [partitionBy]: first[partitionBy] }), ...evaluate(measures, match) },
        identity: [first],
      },
    ];
  if (match.final.length === 0)
    return allRows === 'OMIT EMPTY MATCHES'
      ? []
      : [{ data: { ...first, ...evaluate(measures, match) }, identity: [first] }];
  return match.final.flatMap(({ at, excluded }, i) => {
    const row = match.partition[at];
    return excluded
      ? []
      : [
          {
            data: { ...row, ...evaluate(measures, { ...match, running: match.final.slice(0, i + 1) }) },
            identity: [first, row],
          },
        ];
  });
}

export function recognize(query: Recognize, rows: Row[]): Output[] {
  const nulls = Object.fromEntries(Object.keys(query.measures).map((name) => [name.toLowerCase(), null]));
  return partitions(rows, query.partitionBy, query.orderBy).flatMap((partition) => {
    const outputs: Output[] = [];
    const matched = new Set<number>();
    let matchNumber = 1;
    for (let start = 0; start < partition.length;) {
      const first = partition[start];
      const { match, late } = matchAt(query, { partition, subsets: query.subsets ?? {}, matchNumber }, start);
      const reported = query.timedOut ? late : match;
      if (reported) outputs.push(...outputsOf(query, reported, first));
      if (match) {
        for (const { at } of match.final) matched.add(at);
        matchNumber++;
      } else if (query.allRows === 'WITH UNMATCHED ROWS' && !matched.has(start)) {
        outputs.push({ data: { ...first, ...nulls }, identity: [first, UNMATCHED] });
      }
      start = match ? resumeAt(query, match, start) : start + 1;
    }
    return outputs;
  });
}
