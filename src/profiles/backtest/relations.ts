import type { Node, RangeVar, SelectStmt } from '@pgsql/types';
import { mapNodes } from '../../../rete/analysis/syntax.js';
import type { Facts } from '../../../rete/core/facts.js';
import { type Client, rowsOf } from '../../database/database.js';

/** A table or view that a query reaches. */
export interface Relation {
  /** Qualified and quoted. */
  readonly name: string;
  readonly schema: string;
  readonly table: string;
  readonly isView: boolean;
  /** The user may read all of it. */
  readonly isOpen: boolean;
  readonly rows: number;
  readonly columns: readonly {
    readonly name: string;
    readonly quoted: string;
    readonly isTime: boolean;
    readonly leadsIndex: boolean;
    readonly isOpen: boolean;
  }[];
}

export function describeRelations(client: Client, names: readonly string[]): Promise<Relation[]> {
  return rowsOf(
    client,
    `
    SELECT given AS name, n.nspname AS schema, c.relname AS table, c.relkind = 'v' AND c.oid >= 16384 AS "isView",
           has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
             AND NOT row_security_active(c.oid) AS "isOpen",
           coalesce(nullif(c.reltuples, -1), pg_relation_size(c.oid) / 100)::float8 AS rows,
           (SELECT coalesce(json_agg(json_build_object(
                     'name', attname, 'quoted', quote_ident(attname), 'isOpen',
                       has_column_privilege(c.oid, attnum, 'SELECT') IS TRUE,
                     'isTime', t.typoutput IN ('date_out'::regproc, 'timestamp_out'::regproc,
                                               'timestamptz_out'::regproc),
                     'leadsIndex', EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indkey[0] = attnum
                                             AND indisvalid AND indpred IS NULL)) ORDER BY attnum), '[]')
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0) AS columns
    FROM unnest($1::text[]) AS given, parse_ident(given) AS parts
      JOIN pg_namespace n ON n.nspname = parts[1]::name JOIN pg_class c ON c.relnamespace = n.oid
        AND c.relname = parts[2]::name`,
    [names],
  );
}

/** Definitions qualify every table, so a bare name is a WITH query's. */
export function relationOf(relations: readonly Relation[], { schemaname, relname }: RangeVar): Relation | undefined {
  return relations.find(({ schema, table }) => schema === schemaname && table === relname);
}

/**
 * A view reads with its owner's rights, so its text can stand in for it only if the user may read everything beneath.
 */
export function canOpenViews(relations: readonly Relation[]): boolean {
  return relations.every(({ isOpen }) => isOpen);
}

export function openViews(facts: Facts, relations: readonly Relation[], statement: SelectStmt): SelectStmt {
  if (!canOpenViews(relations)) return statement;
  return mapNodes(statement, (node): Node | undefined => {
    if (!('RangeVar' in node)) return undefined;
    const relation = relationOf(relations, node.RangeVar);
    const view = relation?.isView ? facts.relation(relation.name) : undefined;
    if (view?.kind !== 'view') return undefined;
    return {
      RangeSubselect: {
        subquery: { SelectStmt: openViews(facts, relations, view.statement) },
        alias: node.RangeVar.alias ?? { aliasname: node.RangeVar.relname },
      },
    };
  });
}
