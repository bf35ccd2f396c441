// Passes all the rows of a node through a dispatcher, in one scan however many profiles there are.
import type { Type } from '../../../rete/core/types.js';
import { type Batch, heldBatch, queryRows, type Rows } from '../../../rete/delta/batch.js';
import { pack, storedType } from '../../../rete/delta/columns.js';
import { holdRowsSql, releaseSql } from '../../../rete/delta/held.js';
import { columnsRead } from '../../../rete/delta/selection.js';
import type { Statements } from '../../database/statements.js';
import type { Dispatcher } from './dispatcher.js';

const FIRST_ROWS = 16;
const MOST_ROWS = 20_000;
const GROWTH = 8;
const BATCH_BYTES = 16 * 2 ** 20;

/** The rows of a query, in batches of a bounded size. Each is gone once the next is asked for. */
export async function* historyFor(
  statements: Statements,
  dispatcher: Dispatcher,
  query: string,
  columns: readonly Type[],
): AsyncGenerator<Rows | Batch> {
  if (!(await dispatcher.prepare(statements))) {
    yield queryRows(query);
    return;
  }
  const positions = columnsRead(dispatcher.selectors.values(), dispatcher.output);
  const packed = [...positions.map((at) => pack(`_0.c${at}`, columns[at])), 'CAST(_0.w AS integer)'];
  const declared = [...positions.map((at) => `c${at} ${storedType(columns[at])}`), 'w integer'];
  await statements.run(`DECLARE history NO SCROLL CURSOR FOR SELECT ${packed.join(', ')} FROM (${query}) AS _0`);
  for (let size = FIRST_ROWS, isLast = false; !isLast;) {
    const next = `SELECT * FROM argus_private.next_rows('history', ${size}) AS _h (${declared.join(', ')})`;
    const [[count, , bytes]] = await statements.run<[number, unknown, number]>(
      holdRowsSql('history', columns, positions, next),
    );
    if (count > 0) yield heldBatch('history', columns, count);
    await statements.run(releaseSql('history', columns, positions));
    isLast = count < size;
    size = Math.ceil(Math.min(MOST_ROWS, GROWTH * size, (size * BATCH_BYTES) / bytes));
  }
  await statements.run('CLOSE history');
}
