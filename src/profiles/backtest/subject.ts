// Turns a query into a strategy and rows. This is the way for plain SQL.
import type { SelectStmt } from '@pgsql/types';
import { expressionOf } from '../../../patterns/plan/marks.js';
import { parameterize, shapeOf } from '../../../rete/analysis/shape.js';
import { deparse, loadParser, parseSelect, targetsOf } from '../../../rete/analysis/syntax.js';
import { compile, type Compiled } from '../../../rete/compile.js';
import { Unsupported } from '../../../rete/core/errors.js';
import type { Facts } from '../../../rete/core/facts.js';
import { planRerun } from '../../../rete/rerun.js';
import { KnownFacts } from '../../catalog/facts.js';
import { adviseIndexes } from './advice.js';
import type { Analysis } from './analysis.js';
import { exposeGroups } from './hidden-groups.js';
import { rewind, type TimeColumn } from './history.js';
import { inOnePass, type Method, stepByStep } from './methods.js';
import type { Moment } from './moments.js';
import { planOnePass } from './one-pass.js';
import { describeRelations, openViews, type Relation } from './relations.js';
import type { Session } from './session.js';
import { target } from './syntax.js';
import type { BacktestPlan } from './types.js';

export interface Subject {
  readonly analysis: Analysis;
  readonly plan: BacktestPlan;
  readonly relations: readonly Relation[];
  /** The SELECT that reads the tables, with views spelt out. */
  readonly statement: SelectStmt;
  /** SQL for the present result. */
  rows(): Promise<string>;
  /** The same, as the jsonb columns `key` and `data`. */
  matches(): Promise<string>;
  replay(times: readonly TimeColumn[], moments: readonly Moment[]): Promise<Method>;
}

/** The engine's own rerun, told the incremental plan's key if there is one. */
function keyedStatement(
  facts: Facts,
  analysis: Analysis,
  relations: readonly Relation[],
  compiled?: Compiled,
): { key: readonly string[]; keyed: SelectStmt } {
  let rerun = planRerun(facts, analysis);
  const key = compiled?.key ?? rerun.key;
  let extra: string[] = [];
  if (rerun.keyIsShown && key.join() !== rerun.key.join()) {
    const shown = key.filter((name) => analysis.columns.includes(name));
    const widened = structuredClone(openViews(facts, relations, parseSelect(analysis.definition)));
    extra = shown.length < key.length ? exposeGroups(facts, widened) : [];
    if (shown.length + extra.length >= key.length) {
      rerun = planRerun(facts, {
        definition: deparse({ SelectStmt: widened }),
        columns: [...analysis.columns, ...extra],
        key: [...shown, ...extra],
      });
    }
  }
  const statement = openViews(facts, relations, parseSelect(rerun.sql));
  // As columns of their own, the data need not be built where only keys are counted.
  const [{ node: pair }] = targetsOf(statement);
  const [keyNode, dataNode] = ('FuncCall' in pair && pair.FuncCall.args) || [];
  const data =
    extra.length > 0 ? expressionOf(`(${deparse(dataNode)}) - CAST('{${extra.join()}}' AS text[])`) : dataNode;
  return { key, keyed: { ...statement, targetList: [target(keyNode, 'key'), target(data, 'data')] } };
}

export async function prepareSubject(session: Session, analysis: Analysis): Promise<Subject> {
  await loadParser();
  const { definition, columns, key: declared, context, opaque } = analysis;
  const known = new KnownFacts(context);
  const withFacts = <T>(pure: (facts: Facts) => T): Promise<T> => known.compile(session.forCompiler(), pure);
  const relations = await describeRelations(session.reader(), analysis.relations);

  const plan = (facts: Facts): Compiled =>
    compile(facts, {
      template: parameterize(definition, [shapeOf(definition).literals]),
      members: 1,
      columns,
      key: declared,
      disabled: new Set(),
      stored: [],
      name: '',
    });
  const outcome: Compiled | string =
    opaque ??
    (await withFacts(plan).catch((error: unknown) =>
      error instanceof Unsupported ? error.message : Promise.reject(error as Error),
    ));
  const compiled = typeof outcome === 'string' ? undefined : outcome;
  const reason = typeof outcome === 'string' ? outcome : null;
  const { key, keyed } = await withFacts((facts) => keyedStatement(facts, analysis, relations, compiled));
  const indexes = await adviseIndexes(
    session.reader(),
    definition,
    relations,
    compiled && ((vary) => withFacts((facts) => plan(vary(facts)))),
  );

  const statement = await withFacts((facts) => openViews(facts, relations, parseSelect(definition)));

  return {
    analysis,
    relations,
    statement,
    plan: { strategy: compiled ? 'incremental' : 'rerun', reason, columns, key, indexes },
    rows: () => Promise.resolve(definition),
    matches: () => Promise.resolve(deparse({ SelectStmt: keyed })),
    async replay(times, moments) {
      const onePass = await withFacts((facts) => planOnePass(facts, statement, times, declared !== null));
      const matchesAt = (i: number): Promise<string> =>
        Promise.resolve(deparse({ SelectStmt: rewind(times, keyed, moments[i]) }));
      return {
        isOnePass: onePass !== undefined,
        run: () =>
          onePass
            ? inOnePass(session.reader(), onePass, moments)
            : stepByStep(session.reader(), moments.length, matchesAt),
      };
    },
  };
}
