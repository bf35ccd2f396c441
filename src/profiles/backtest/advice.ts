import { uniqueBy } from '../../../common/collections.js';
import { replaceTokens } from '../../../lexer/tokens.js';
import type { Compiled } from '../../../rete/compile.js';
import type { Facts } from '../../../rete/core/facts.js';
import { type Client, valueOf } from '../../database/database.js';
import type { Relation } from './relations.js';
import type { IndexAdvice } from './types.js';

type Column = Relation['columns'][number];
type Recompile = (vary: (facts: Facts) => Facts) => Promise<Compiled>;

interface PlanNode {
  readonly 'Node Type': string;
  readonly 'Plan Rows': number;
  readonly Schema?: string;
  readonly 'Relation Name'?: string;
  readonly Alias?: string;
  readonly Filter?: string;
  readonly 'Hash Cond'?: string;
  readonly Plans?: readonly PlanNode[];
}

/** Below this, reading the whole table takes about a millisecond. */
export const LARGE_TABLE_ROWS = 10_000;
const SELECTIVE_SHARE = 0.05;

export function advice({ name }: Relation, columns: readonly Column[], why: string): IndexAdvice {
  return {
    table: name,
    columns: columns.map((column) => column.name),
    statement: `CREATE INDEX CONCURRENTLY ON ${name} (${columns.map(({ quoted }) => quoted).join(', ')});`,
    why,
  };
}

/** Compiles again as if every column had an index, and sees which of them the compiler takes. */
async function forJoins(relations: readonly Relation[], recompile: Recompile): Promise<IndexAdvice[]> {
  const { notes } = await recompile((facts) => ({
    functionKind: (schema, name) => facts.functionKind(schema, name),
    describe: (select) => facts.describe(select),
    value: (select) => facts.value(select),
    rows: (select) => facts.rows(select),
    relation(name) {
      const found = facts.relation(name);
      return found?.kind === 'table'
        ? { ...found, indexes: [...found.indexes, ...found.columns.map((column) => [column.name])] }
        : found;
    },
  }));
  const said = notes.filter(({ rule }) => rule === 'conditional-materialization').map(({ text }) => text);
  return relations.flatMap((relation) =>
    relation.columns
      .filter(
        ({ name, leadsIndex }) =>
          !leadsIndex && said.some((text) => text.startsWith(`${relation.name} `) && text.includes(`(${name})`)),
      )
      .map((column) =>
        advice(relation, [column], 'the join would search the table itself, and the engine would keep no copy of it'),
      ),
  );
}

/** The columns that a condition, as EXPLAIN prints it, compares as they stand: equalities first, then one range. */
function comparedIn(condition: string, alias: string, { columns }: Relation): Column[] {
  const text = replaceTokens(condition, (kind) => (kind === 'string' ? "''" : undefined)).replace(
    /\((\w+\.(?:\w+|"[^"]+"))\)::text/g,
    '$1',
  );
  if (text.includes(' OR ')) return [];
  const compared = (operators: string[]): Column[] =>
    columns.filter(({ quoted }) =>
      operators.some(
        (operator) =>
          text.includes(`(${alias}.${quoted} ${operator} `) || text.includes(` ${operator} ${alias}.${quoted})`),
      ),
    );
  return [...new Set([...compared(['=']), ...compared(['<', '<=', '>', '>=']).slice(0, 1)])];
}

/** PostgreSQL's plan reads a large table whole, and keeps little of it or joins it to few rows. */
function forScans(relations: readonly Relation[], why: string, node: PlanNode, parent?: PlanNode): IndexAdvice[] {
  const relation = relations.find(({ schema, table }) => schema === node.Schema && table === node['Relation Name']);
  const below = (node.Plans ?? []).flatMap((child) => forScans(relations, why, child, node));
  if (node['Node Type'] !== 'Seq Scan' || !relation || relation.rows < LARGE_TABLE_ROWS) return below;
  const areFew = (step: PlanNode): boolean => step['Plan Rows'] <= relation.rows * SELECTIVE_SHARE;
  const joinsFew = parent && areFew(parent) && parent.Plans?.every((side) => side === node || areFew(side));
  const columns = comparedIn(
    (areFew(node) ? node.Filter : joinsFew ? parent['Hash Cond'] : undefined) ?? '',
    node.Alias ?? '',
    relation,
  );
  return columns.length === 0 || columns[0].leadsIndex ? below : [advice(relation, columns, why), ...below];
}

export function distinctAdvice(all: readonly IndexAdvice[]): IndexAdvice[] {
  return uniqueBy(all, ({ statement }) => statement);
}

/** `recompile` is given for an incremental plan. */
export async function adviseIndexes(
  client: Client,
  definition: string,
  relations: readonly Relation[],
  recompile?: Recompile,
): Promise<IndexAdvice[]> {
  if (relations.every(({ rows }) => rows === 0)) return [];
  const [{ Plan }] = await valueOf<{ Plan: PlanNode }[]>(client, `EXPLAIN (VERBOSE, FORMAT JSON) ${definition}`);
  if (!recompile) return distinctAdvice(forScans(relations, 'each rerun reads the whole table to find few rows', Plan));
  return distinctAdvice([
    ...(await forJoins(relations, recompile)),
    ...forScans(relations, 'it would speed up backtests and "argus verify"; new rows are matched without it', Plan),
  ]);
}
