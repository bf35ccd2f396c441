// Writes out WITH queries and views where they are used, so that a pattern's input stands on its own.
import type { Alias, Node, SelectStmt } from '@pgsql/types';
import { identifier } from '../../common/text.js';
import { mapNodes, selectOf } from '../../rete/analysis/syntax.js';
import type { Facts } from '../../rete/core/facts.js';
import { PatternError } from '../core/errors.js';

interface Named {
  readonly statement: SelectStmt;
  readonly columns: Alias['colnames'];
}

const MAX_COPIES = 2000;

/** A recursive WITH stays where it is. Views are written out only if `facts` are given. */
export function inline(root: SelectStmt, facts?: Facts): SelectStmt {
  let copies = 0;
  const select = (statement: SelectStmt, outer: ReadonlyMap<string, { use(): Named }>): SelectStmt => {
    const { withClause, larg, rarg, ...rest } = statement;
    const scope = new Map(outer);
    for (const node of withClause?.ctes ?? []) {
      const { ctename = '', ctequery, aliascolnames } = 'CommonTableExpr' in node ? node.CommonTableExpr : {};
      const before = new Map(scope);
      if (withClause?.recursive) scope.delete(ctename);
      else
        scope.set(ctename, { use: () => ({ statement: select(selectOf(ctequery), before), columns: aliascolnames }) });
    }
    const replace = (node: Node): Node | undefined => {
      if ('SelectStmt' in node) return { SelectStmt: select(node.SelectStmt, scope) };
      if (!('RangeVar' in node)) return undefined;
      const { schemaname, relname = '', alias = { aliasname: relname } } = node.RangeVar;
      const view = schemaname ? facts?.relation(`${identifier(schemaname)}.${identifier(relname)}`) : undefined;
      const named =
        view?.kind === 'view'
          ? { statement: select(view.statement, new Map()), columns: undefined }
          : schemaname
            ? undefined
            : scope.get(relname)?.use();
      if (!named) return undefined;
      if (++copies > MAX_COPIES)
        throw new PatternError(
          `the query uses views and WITH queries more than ${MAX_COPIES} times once they are written out; simplify it`,
        );
      const colnames = [...(alias.colnames ?? []), ...(named.columns ?? []).slice(alias.colnames?.length ?? 0)];
      return {
        RangeSubselect: {
          subquery: { SelectStmt: named.statement },
          alias: { ...alias, colnames: colnames.length > 0 ? colnames : undefined },
        },
      };
    };
    return {
      ...mapNodes(withClause?.recursive ? { ...rest, withClause } : rest, replace),
      ...(larg && rarg && { larg: select(larg, scope), rarg: select(rarg, scope) }),
    };
  };
  return select(root, new Map());
}
