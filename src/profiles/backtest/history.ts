// Reads the past out of the present: at any moment, a table held those of its rows whose time had come.
import type { Node, SelectStmt } from '@pgsql/types';
import { uniqueBy } from '../../../common/collections.js';
import { identifier, literal } from '../../../common/text.js';
import { expressionOf } from '../../../patterns/plan/marks.js';
import { stopClock } from '../../../rete/analysis/clock.js';
import { findNodes, mapNodes, namesOf, parseSelect } from '../../../rete/analysis/syntax.js';
import { type Client, valueOf } from '../../database/database.js';
import type { Moment } from './moments.js';
import { type Relation, relationOf } from './relations.js';
import type { Subject } from './subject.js';

export interface TimeColumn {
  readonly relation: Relation;
  readonly column: Relation['columns'][number];
}

/** A name with a table wins over a bare one. */
export async function findTimeColumns(
  client: Client,
  { statement, relations }: Subject,
  names: readonly string[],
): Promise<TimeColumn[]> {
  const read = findNodes(statement, (node) => 'RangeVar' in node).flatMap(
    (node) => ('RangeVar' in node && relationOf(relations, node.RangeVar)) || [],
  );
  const candidates = [...new Set(read)].flatMap((relation) =>
    relation.columns.filter(({ isTime }) => isTime).map((column) => ({ relation, column })),
  );
  const found: (TimeColumn & { parts: number })[] = [];
  for (const name of names) {
    const parts = await valueOf<string[]>(client, 'SELECT parse_ident($1)', [name]);
    const named = candidates.filter(
      ({ relation, column }) =>
        [relation.schema, relation.table, column.name].slice(-parts.length).join('\0') === parts.join('\0'),
    );
    if (named.length === 0) {
      const choices = candidates.map(({ relation, column }) => `${relation.name}.${column.quoted}`);
      throw Object.assign(new Error(`No table that the query reads has a date or timestamp column ${name}.`), {
        hint: choices.length > 0 ? `Choose from ${choices.join(', ')}.` : undefined,
      });
    }
    found.push(...named.map((each) => ({ ...each, parts: parts.length })));
  }
  return uniqueBy(
    found.sort((a, b) => b.parts - a.parts),
    ({ relation }) => relation.name,
  );
}

/** For a FROM item that is a table with a time column, that column as the query would name it. */
export function timeOf(times: readonly TimeColumn[], item: Node): string | undefined {
  if ('RangeTableSample' in item)
    return item.RangeTableSample.relation && timeOf(times, item.RangeTableSample.relation);
  if (!('RangeVar' in item)) return undefined;
  const found = times.find(({ relation }) => relationOf([relation], item.RangeVar));
  if (!found) return undefined;
  const { relation, column } = found;
  const { alias } = item.RangeVar;
  const written = namesOf(alias?.colnames).at(relation.columns.indexOf(column)) ?? column.name;
  return `${identifier(alias?.aliasname ?? relation.table)}.${identifier(written)}`;
}

/**
 * Each table is filtered by a join to one empty row: a subquery in its place
 * would lose its primary key, which lets GROUP BY leave out its other columns, and its row type.
 */
export function rewind(times: readonly TimeColumn[], statement: SelectStmt, moment: Moment): SelectStmt {
  const [end, clock] = [moment.end, moment.clock].map((text) => `CAST(${literal(text)} AS timestamptz)`);
  let joins = 0;
  return mapNodes(stopClock(statement, clock), (node) => {
    const time = timeOf(times, node);
    if (time === undefined) return undefined;
    const rarg = {
      RangeSubselect: {
        subquery: { SelectStmt: parseSelect('SELECT') },
        alias: { aliasname: `argus_past_${joins++}` },
      },
    };
    return { JoinExpr: { jointype: 'JOIN_INNER', larg: node, rarg, quals: expressionOf(`${time} < ${end}`) } };
  });
}
