// How a pattern is matched, in words.
import { unqualified } from '../common/text.js';
import { section } from '../rete/explain.js';
import { CompiledRule, environmentOf } from './automaton/compiled-rule.js';
import { Inquiry } from './automaton/inquiry.js';
import { type Call, type Expr, operandsOf, type Pick, type Step } from './core/rule.js';
import { entriesOf, type Entry } from './feed/wakers.js';
import type { ClausePlan } from './plan/clause.js';
import { ARRIVAL } from './plan/field-names.js';

const WORDS = {
  number: 'MATCH_NUMBER()',
  classifier: 'CLASSIFIER()',
  sofar: 'the total so far',
  matched: 'it is in a match',
  content: '.',
  ahead: 'a path',
};

const namesOf = (names: readonly string[] | null): string => names?.join('|') ?? '';

function pickText({ path, value }: Pick): string {
  const step = ({ names, from, offset }: Step): string =>
    from === 'last' && offset === 0
      ? namesOf(names)
      : `${from.toUpperCase()}(${namesOf(names) || '*'}${offset > 0 ? `, ${offset}` : ''})`;
  return [...path.map(step), textOf(value)].filter(Boolean).join('.');
}

function callText({ formula, native, args }: Call): string {
  const [first] = args;
  if (!formula) return native === 'coalesce' ? textOf(first) : `${native}(${args.map(textOf).join(', ')})`;
  if (first?.op === 'fold' && first.next.op === 'collect')
    return `${/SELECT\s+([^(]+)/.exec(formula.sql)?.[1]}(${first.next.args.map(textOf).join(', ')})`;
  return formula.sql
    .replace(/_a\.v(\d+)/g, (text, i: string) => (Number(i) < args.length ? textOf(args[Number(i)]) : text))
    .replace(/\s+/g, ' ');
}

function textOf(expr: Expr): string {
  switch (expr.op) {
    case 'constant':
      return JSON.stringify(expr.value);
    case 'field':
      return expr.offset === 0
        ? (expr.name ?? '*')
        : `${expr.offset < 0 ? 'PREV' : 'NEXT'}(${expr.name ?? '*'}, ${Math.abs(expr.offset)})`;
    case 'pick':
      return pickText(expr);
    case 'call':
      return callText(expr);
    case 'fold':
      return `an aggregate over ${namesOf(expr.each.names) || 'the match'}`;
    case 'start':
      return textOf(expr.value);
    case 'guard':
      return textOf(expr.args[1]);
    case 'and':
    case 'or':
    case 'collect':
      return `(${expr.args.map(textOf).join(expr.op === 'collect' ? ', ' : ` ${expr.op.toUpperCase()} `)})`;
    default:
      return WORDS[expr.op];
  }
}

function formulasIn(expr: Expr): string[] {
  return expr.op === 'call' && expr.native === undefined ? [textOf(expr)] : operandsOf(expr).flatMap(formulasIn);
}

function entryText({ operand, texts, bounds }: Entry): string {
  const range = ({ low, high }: Entry['bounds'][number]): string =>
    low === high
      ? String(low)
      : low === -Infinity
        ? `at most ${high}`
        : high === Infinity
          ? `at least ${low}`
          : `from ${low} to ${high}`;
  return (
    `a row whose ${textOf(operand)} ` +
    `is ${[...texts.map((text) => JSON.stringify(text)), ...bounds.map(range)].join(' or ')}`
  );
}

/** `others` is how many other profiles share its feed. */
export function describeClause(
  { input: { source, fields, partition, order }, rule }: ClausePlan,
  others: number,
): string[] {
  const names = fields.map(({ name }) => name);
  const entries = entriesOf(new CompiledRule(0, rule, environmentOf(new Inquiry(), names)));
  const shown = (name: string): string => unqualified(name.replace(/^#/, ''));
  const formulas = [...rule.conditions.map(({ test }) => test), rule.within ?? [], ...rule.outputs]
    .flat()
    .flatMap(formulasIn);
  return [
    ...section('input', [
      `reads ${[...new Set(source.tables.map(({ name }) => name))].join(', ')}`,
      partition.length > 0 ? `partitioned by ${partition.map(shown).join(', ')}` : 'one partition',
      'ordered by ' +
        [
          ...order.map(({ name, descending }) => shown(name) + (descending ? ' DESC' : '')),
          names[0] === ARRIVAL ? 'arrival' : 'primary key',
        ].join(', then '),
      `stores ${
        names
          .filter((name) => !name.startsWith('#'))
          .map(shown)
          .join(', ') || 'no column'
      }`,
      others > 0
        ? `shared with ${others} other ${others === 1 ? 'profile' : 'profiles'}`
        : 'shared with no other profile',
    ]),
    ...section(
      'woken by',
      entries ? [...new Set(entries.map(entryText)), 'any row of a partition in which it is under way'] : ['every row'],
    ),
    ...section('computed by PostgreSQL', [...new Set(formulas)]),
  ];
}
