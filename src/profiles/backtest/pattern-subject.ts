// Turns a row pattern into a strategy and rows.
// It is matched here, and its output goes into the SQL of the query around it.
import { identifier } from '../../../common/text.js';
import { fill, rowsLiteral } from '../../../patterns/plan/outlet.js';
import { rerunReason } from '../../../patterns/plan/plan.js';
import { deparse, loadParser, parseSelect } from '../../../rete/analysis/syntax.js';
import type { Facts } from '../../../rete/core/facts.js';
import { KnownFacts } from '../../catalog/facts.js';
import { valueOf } from '../../database/database.js';
import { matchWhole, type Planned } from '../../work/feeds/whole.js';
import { rewind } from './history.js';
import { matching, type PatternAnalysis, planAsUser, type Rewrite } from './matching.js';
import { stepByStep } from './methods.js';
import { microseconds } from './moments.js';
import { accumulate, arrivalsSql, countChanges, feedHistory } from './pattern-history.js';
import { canOpenViews, describeRelations, openViews, type Relation } from './relations.js';
import type { Session } from './session.js';
import type { Subject } from './subject.js';

const keyed = (answers: string): string =>
  `SELECT _a.r -> 0 AS key, _a.r -> 1 AS data FROM (${answers} OFFSET 0) AS _a (r)`;

/** Knows nothing of the columns that the user may not read, not even of a primary key that would break ties. */
class GrantedFacts extends KnownFacts {
  constructor(
    context: PatternAnalysis['context'],
    readonly relations: readonly Relation[],
  ) {
    super(context);
  }

  override relation(name: string): ReturnType<Facts['relation']> {
    const found = super.relation(name);
    if (found?.kind !== 'table') return found;
    const closed =
      this.relations.find((relation) => relation.name === found.name)?.columns.filter(({ isOpen }) => !isOpen) ?? [];
    return { ...found, columns: found.columns.filter((column) => !closed.some((each) => each.name === column.name)) };
  }
}

export async function preparePattern(session: Session, analysis: PatternAnalysis): Promise<Subject> {
  await loadParser();
  const { definition, columns, context, opaque } = analysis;
  const relations = await describeRelations(session.reader(), analysis.relations);
  const facts = new GrantedFacts(context, relations);
  const statement = await facts.compile(session.forCompiler(), (known) =>
    openViews(known, relations, parseSelect(definition)),
  );
  const isOpen = canOpenViews(relations);
  const real = await planAsUser(session, isOpen ? facts : new KnownFacts(context), analysis);
  const reason = rerunReason(real.plan);
  // The engine reads through views, and all of a table's columns.
  // A user who may not gets the plan that it would run as the owner.
  const own = { ...analysis, opaque: opaque ?? (isOpen ? null : "the user's rights") };
  const planned = isOpen ? real : await planAsUser(session, facts, own);

  const match = (what: Planned, clock: number, rewrite?: Rewrite): Promise<Rewrite> =>
    matching(session, analysis, (reader, limit) => matchWhole(reader, what, { clock, limit }), rewrite);
  let present: Rewrite | undefined;
  const now = async (sql: string): Promise<string> =>
    (present ??= await match(
      planned,
      await valueOf<number>(session.reader(), 'SELECT extract(epoch FROM now())::float8 * 1000'),
    ))(sql);
  const names = columns.map(identifier).join(', ');

  return {
    analysis,
    relations,
    statement,
    plan: { strategy: reason === null ? 'incremental' : 'rerun', reason, columns, key: real.plan.key, indexes: [] },
    rows: () => now(`SELECT ${names} FROM (${planned.plan.outlet.definition}) AS _q${names && ` (${names})`}`),
    matches: () => now(keyed(planned.plan.sql)),
    async replay(times, moments) {
      const opened = { ...own, definition: deparse({ SelectStmt: statement }) };
      const past = await planAsUser(session, facts, opened);
      const { plan } = past;
      const rewindTo =
        (i: number): Rewrite =>
        (sql) =>
          deparse({ SelectStmt: rewind(times, parseSelect(sql), moments[i]) });
      const arrivals = plan.obstacle ? undefined : arrivalsSql(plan.clauses[0].input, times, moments);

      async function matchesAt(i: number): Promise<string> {
        // What a pattern reads of the clock or of other tables may have been computed as a constant.
        const then = plan.obstacle ? await planAsUser(session, facts, opened, rewindTo(i)) : past;
        return keyed((await match(then, microseconds(moments[i]) / 1000, rewindTo(i)))(rewindTo(i)(then.plan.sql)));
      }
      async function* inOnePass(sql: string): ReturnType<typeof stepByStep> {
        const changes = await matching(session, analysis, (reader, limit) =>
          feedHistory(reader, plan.clauses[0], sql, moments, limit),
        );
        const outputAt = accumulate(changes);
        const aroundAt = (i: number): Promise<string> =>
          Promise.resolve(keyed(fill(rewindTo(i)(plan.sql), () => rowsLiteral([[1, outputAt(i)]]))));
        yield* plan.outlet.obstacle
          ? stepByStep(session.reader(), moments.length, aroundAt)
          : countChanges(session.reader(), plan.sql, changes);
      }
      return {
        isOnePass: arrivals !== undefined,
        run: () => (arrivals ? inOnePass(arrivals) : stepByStep(session.reader(), moments.length, matchesAt)),
      };
    },
  };
}
