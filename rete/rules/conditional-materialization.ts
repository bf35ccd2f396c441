// A join input is stored only where that pays. A filter that keeps much of a large table would need a copy of much of
// it, written at every step; if the table has its own index on a selective join key, the join reads the table instead.
import type { Access } from '../network/access.js';
import type { Compilation } from '../plan/compilation.js';
import { asSelect, type Plan } from '../plan/plan.js';
import { distinctValues } from './join-order.js';

const MIN_KEPT_SHARE = 0.2;
const MIN_STORED_ROWS = 1000;
const MAX_ROWS_PER_SEARCH = 50;

/** `rows` is the estimate for the input, and `tableRows` for the table beneath it. */
export function readsTableDirectly(
  c: Compilation,
  input: Plan,
  { keys }: Access,
  rows: number,
  tableRows: number,
): boolean {
  const { inputs } = asSelect(input);
  const [source] = inputs;
  if (
    c.disabled.has('conditional-materialization') ||
    inputs.length !== 1 ||
    source.op !== 'source' ||
    source.table.hasChildren
  )
    return false;
  if (rows < Math.max(MIN_STORED_ROWS, MIN_KEPT_SHARE * tableRows)) return false;
  const keyOn = (name: string): Access['keys'][number] | undefined => {
    const id = source.columns[source.table.columns.findIndex((each) => each.name === name)];
    return keys.find(
      ({ own, type, nullSafe }) => !nullSafe && own.kind === 'column' && own.id === id && type.origin === 'built-in',
    );
  };
  const index = source.table.indexes.find((names) => {
    const usable = names
      .slice(0, [...names.map(keyOn), undefined].indexOf(undefined))
      .flatMap((name) => keyOn(name) ?? []);
    return (
      usable.length > 0 &&
      usable.reduce((left, { own }) => left / distinctValues(c, own), tableRows) <= MAX_ROWS_PER_SEARCH
    );
  });
  if (index)
    c.note(
      'conditional-materialization',
      `${source.table.name} is read through its own index on (${index.join(', ')}), since most of it passes the filter`,
    );
  return index !== undefined;
}
