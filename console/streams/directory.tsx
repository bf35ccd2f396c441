import type { ComponentChildren, JSX } from 'preact';
import type { Listing } from '../../src/console/core/api.js';
import type { Params } from '../shell/client.js';
import { useGet } from '../shell/load.js';
import { setParams } from '../shell/route.js';
import { Search } from '../ui/controls.js';
import { count } from '../ui/format.js';
import { Empty, Shown } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';

interface Props<Row> {
  readonly title: string;
  readonly params: Params;
  readonly columns: readonly Column<Row>[];
  readonly idOf: (row: Row) => string;
  /** How to make the first one. */
  readonly advice: ComponentChildren;
  readonly details: (id: string) => JSX.Element;
}

export const closeDetails = (): void => setParams({ id: undefined });

/** A page with a list to search, and the details of one entry beside it. */
export function Directory<Row>({
  title,
  params: { search, id },
  columns,
  idOf,
  advice,
  details,
}: Props<Row>): JSX.Element {
  const things = title.toLowerCase();
  const loaded = useGet<Listing<Row>>(things, { search });
  return (
    <div class="page wide">
      <div class="content">
        <header>
          <h1>{title}</h1>
          <Search label={`Search the ${things}`} value={search} onChange={(text) => setParams({ search: text })} />
        </header>
        <div class="card fill">
          <Shown loaded={loaded}>
            {({ rows, total }) =>
              rows.length === 0 ? (
                <Empty title={search ? `No ${things} match` : `No ${things} yet`}>{!search && advice}</Empty>
              ) : (
                <>
                  <Table
                    label={title}
                    columns={columns}
                    rows={rows}
                    idOf={idOf}
                    selected={id}
                    onSelect={(chosen) => setParams({ id: chosen })}
                  />
                  {rows.length < total && (
                    <p class="pager">
                      The first {rows.length} of {count(total)}. Search to find the others.
                    </p>
                  )}
                </>
              )
            }
          </Shown>
        </div>
      </div>
      {id && details(id)}
    </div>
  );
}
