import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useKeys } from '../shell/keys.js';

export interface Column<Row> {
  readonly title: ComponentChildren;
  /** Its class, which sets its width and alignment. */
  readonly kind: string;
  readonly cell: (row: Row) => ComponentChildren;
}

interface Props<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly idOf: (row: Row) => string;
  readonly selected?: string;
  readonly onSelect: (id: string) => void;
}

/** A list with one selected row, which j, k and the arrow keys move. */
export function Table<Row>({ label, columns, rows, idOf, selected, onSelect }: Props<Row>): JSX.Element {
  const table = useRef<HTMLTableElement>(null);
  const at = rows.findIndex((row) => idOf(row) === selected);
  const move = (by: number) => (): void => onSelect(idOf(rows[Math.min(Math.max(at + by, 0), rows.length - 1)]));
  useKeys({ j: move(1), k: move(-1), ArrowDown: move(1), ArrowUp: move(-1) });
  useEffect(
    () => void table.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' }),
    [selected],
  );
  return (
    <table ref={table} class="list" aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ title, kind }, i) => (
            <th key={i} class={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, i) => (
          <tr
            key={idOf(row)}
            aria-current={i === at || undefined}
            tabIndex={i === Math.max(at, 0) ? 0 : -1}
            onClick={({ target }) => (target as Element).closest('a, input') ?? onSelect(idOf(row))}
            onKeyDown={({ key }) => key === 'Enter' && onSelect(idOf(row))}
          >
            {columns.map(({ kind, cell }, column) => (
              <td key={column} class={kind}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
