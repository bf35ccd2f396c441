// The compiler's entry for a family: profiles with one skeleton in, the nodes that serve them all out.
import { required } from '../../common/collections.js';
import { type Compiled, finishPlan, newBuilder } from '../compile.js';
import type { Facts } from '../core/facts.js';
import type { RuleName } from '../core/rules.js';
import { uniqueExprs } from '../expr/expr.js';
import { demand } from '../lowering/builder.js';
import { Arguments, lowerProduction } from '../lowering/lower-production.js';
import { Network } from '../network/network.js';
import { Compilation } from '../plan/compilation.js';
import type { Anatomy } from './anatomy.js';
import { assemble } from './assemble.js';

const NOTES: Readonly<Partial<Record<RuleName, string>>> = {
  'share-joins': 'one join serves the profiles that join these tables on these keys',
  'share-aggregates': 'one grouping serves the profiles that group these rows by these keys',
  'share-windows': 'one record of when rows expire serves the profiles with a window on them',
};

/** One result for each anatomy, all with the same nodes. `name` must never be used again. */
export function compileFamily(
  facts: Facts,
  anatomies: readonly Anatomy[],
  disabled: ReadonlySet<RuleName>,
  name: string,
): Compiled[] {
  const c = new Compilation(facts, [], 1, disabled);
  for (const rule of anatomies[0].skeleton.rules) c.note(rule, NOTES[rule] ?? '');
  const { plan: assembled, members } = assemble(c, name, anatomies);
  const plan = finishPlan(c, assembled);
  const b = newBuilder(c, [], name);
  const wanted = members.flatMap(({ conditions, key, data }) => demand(plan, [...conditions, key, data]));
  const root = b.lower(plan, uniqueExprs(wanted));
  const shared = [...c.notes];
  const compiled = members.map((member, i) => {
    c.notes.splice(0, Infinity, ...shared);
    for (const { rule, text } of anatomies[i].notes) c.note(rule, text);
    const filters = [...member.filters].map(([match, { conditions, values }]) => {
      const { node, input } = required(b.matches.get(match), 'a match');
      const own = new Arguments(c);
      const selection = own.selection(input, conditions, values);
      return { ...selection, node, tag: member.tag, args: own.vectors.flat() };
    });
    const args = new Arguments(c);
    const production = lowerProduction(b, args, root, member, filters);
    return { production, args: args.vectors, key: anatomies[i].keyNames, notes: [...c.notes], joinsConstants: false };
  });
  const { nodes } = new Network(b.nodes, [compiled[0].production]);
  return compiled.map((each) => ({ ...each, nodes }));
}
