import type { FuncCall, Node, SelectStmt, WindowDef } from '@pgsql/types';
import { groupBy, required, uniqueBy } from '../../common/collections.js';
import { caseOf, type Expr, keyOf, sql } from '../expr/expr.js';
import { coordinateOf } from '../expr/index-keys.js';
import type { Reach, Sort } from '../plan/plan.js';
import { mentionsClock } from './clock.js';
import { builtInName, convert, convertOrder, convertParts, functionKind } from './expression.js';
import { lateClauses } from './grouping.js';
import { fixedNumber, requireFixed } from './literal.js';
import { type Block, isSubquery } from './scope.js';
import { findNodes, syntaxKey } from './syntax.js';

// Bits of WindowDef.frameOptions, from PostgreSQL's parsenodes.h.
const EXPLICIT = 0x1;
const RANGE = 0x2;
const ROWS = 0x4;
const UNBOUNDED = 0x20 | 0x40 | 0x80 | 0x100;
const ENDS_BY_THE_ROW = 0x400 | 0x1000;
const EXCLUDES_PEERS = 0x10000 | 0x20000;

const COUNT_EARLIER_ROWS = ['row_number', 'rank', 'dense_rank'];
const IGNORE_THE_FRAME = [...COUNT_EARLIER_ROWS, 'percent_rank', 'cume_dist', 'ntile'];
const PREFIX: Reach = { by: 'prefix' };
const PARTITION: Reach = { by: 'partition' };

/** A window with the clauses that it inherits filled in. */
function completed(window: WindowDef, named: readonly WindowDef[], isUse: boolean): WindowDef {
  const find = (name: string): WindowDef =>
    completed(
      required(
        named.find((each) => each.name === name),
        `window ${name}`,
      ),
      named,
      false,
    );
  if (isUse && window.name) return find(window.name);
  const base = window.refname ? find(window.refname) : {};
  return {
    ...window,
    partitionClause: base.partitionClause ?? window.partitionClause,
    orderClause: window.orderClause ?? base.orderClause,
  };
}

function rowsReach(offsets: readonly (number | null | undefined)[]): Reach {
  return offsets.every((offset) => typeof offset === 'number')
    ? { by: 'rows', span: offsets.reduce((all, offset) => all + Math.abs(offset), 0) }
    : PARTITION;
}

function reachOf(block: Block, call: FuncCall, { frameOptions = 0, startOffset, endOffset }: WindowDef): Reach {
  const { c } = block.analyzer;
  const name = builtInName(call) ?? '';
  const offsets = [startOffset ?? [], endOffset ?? []].flat();
  requireFixed(offsets);
  if (name === 'lag' || name === 'lead') return rowsReach([call.args?.[1] ? fixedNumber(call.args[1]) : 1]);
  if (IGNORE_THE_FRAME.includes(name)) return COUNT_EARLIER_ROWS.includes(name) ? PREFIX : PARTITION;
  if (frameOptions & UNBOUNDED) return frameOptions & ENDS_BY_THE_ROW ? PREFIX : PARTITION;
  if (frameOptions & ROWS && !(frameOptions & EXCLUDES_PEERS)) return rowsReach(offsets.map(fixedNumber));
  if (!(frameOptions & RANGE)) return PARTITION;
  const spans = offsets.map((node) => {
    const offset = c.typed(convert(block, node));
    const known = offset.value.kind === 'constant' ? c.overMembers(coordinateOf(offset)) : undefined;
    // Months and days vary in length.
    const isCalendar = offset.type.name === 'interval' && /year|mon|day/.test(keyOf(offset.value));
    return known?.kind === 'constant' ? Math.abs(Number(known.value)) * 1.1 + (isCalendar ? 90_000 : 0) : Infinity;
  });
  const span = spans.reduce((all, each) => all + each, 0);
  return Number.isFinite(span) ? { by: 'range', span } : PARTITION;
}

interface Use {
  readonly node: Node;
  readonly partition: Expr[];
  readonly order: Sort[];
  readonly reach: Reach;
  readonly value: Expr;
  readonly like: Expr;
}

function convertUse(block: Block, node: Node, named: readonly WindowDef[]): Use {
  const call = required('FuncCall' in node ? node.FuncCall : undefined, 'the window function');
  const window = completed(call.over ?? {}, named, true);
  const { frameOptions = 0, startOffset, endOffset } = window;
  const over = (definition: WindowDef): Expr =>
    convertParts(block, `window:${builtInName(call) ?? ''}`, { FuncCall: { ...call, over: definition } });
  return {
    node,
    partition: (window.partitionClause ?? []).map((key) => convert(block, key)),
    order: convertOrder(window.orderClause, (key) => convert(block, key)),
    reach: reachOf(block, call, window),
    value: over(frameOptions & EXPLICIT ? { refname: '_w', frameOptions, startOffset, endOffset } : { name: '_w' }),
    like: over({}),
  };
}

/** `lead(x, 1, now())` is taken apart, so that the window itself does not depend on the clock. */
function withoutTimedDefault(node: Node): Record<'node' | 'isThere' | 'value' | 'otherwise', Node> | undefined {
  const call = 'FuncCall' in node ? node.FuncCall : {};
  const [subject, offset, otherwise] = call.args ?? [];
  if (!/^(lag|lead)$/.test(builtInName(call) ?? '') || !mentionsClock(otherwise)) return undefined;
  const shifted = (value: Node): Node => ({ FuncCall: { ...call, args: [value, offset] } });
  return { node, isThere: shifted({ A_Const: { boolval: { boolval: true } } }), value: shifted(subject), otherwise };
}

/** Adds one window operator for the calls that share a partition, an order and a kind of reach. */
export function addWindows(block: Block, statement: SelectStmt): void {
  const { c } = block.analyzer;
  const named = (statement.windowClause ?? []).flatMap((node) => ('WindowDef' in node ? [node.WindowDef] : []));
  const nodes = uniqueBy(
    findNodes(lateClauses(statement), (node) => functionKind(c, node) === 'window', isSubquery),
    syntaxKey,
  );
  const defaulted = nodes.flatMap((node) => withoutTimedDefault(node) ?? []);
  const plain = [
    ...nodes.filter((node) => !withoutTimedDefault(node)),
    ...defaulted.flatMap(({ isThere, value }) => [isThere, value]),
  ];
  const uses = uniqueBy(plain, syntaxKey).map((node) => convertUse(block, node, named));
  for (const alike of groupBy(uses, ({ partition, order, reach }) =>
    JSON.stringify([keyOf(sql`${partition}`), order, reach.by]),
  ).values()) {
    const [{ partition, order, reach }] = alike;
    const calls = alike.map(({ node, value, like }) => {
      const result = c.columnFor(like);
      block.computed.set(syntaxKey(node), result);
      return { id: result.id, value };
    });
    // A lag and a lead in one operator look both ways, so their spans add up.
    const span = alike.reduce((all, use) => all + ('span' in use.reach ? use.reach.span : 0), 0);
    block.plan = {
      op: 'window',
      input: block.plan,
      partition,
      order,
      calls,
      reach: 'span' in reach ? { ...reach, span } : reach,
    };
  }
  for (const { node, isThere, value, otherwise } of defaulted) {
    block.computed.set(
      syntaxKey(node),
      caseOf([[convert(block, isThere), convert(block, value)]], convert(block, otherwise)),
    );
  }
}
