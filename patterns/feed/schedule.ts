// Runs many partitions' tasks side by side, so that what they all wait for is fetched in one round trip.
import { literal } from '../../common/text.js';
import { decoder, encode, received, type Text, transport, type Value } from '../../values/value.js';
import type { Calculation, Inquiry, Question, Task } from '../automaton/inquiry.js';
import type { Chunk } from '../automaton/sequence.js';
import { PatternError } from '../core/errors.js';
import type { Formula } from '../core/rule.js';

export interface Services {
  /** Gives the rows of a SELECT that computes a formula, or the error that its values raised. */
  attempt(sql: string, formula: Formula): Promise<Text[] | Error>;
  /** Fills in the chunks' rows and checkpoints. */
  load(chunks: readonly Chunk[]): Promise<void>;
  /** Lets other work in, and throws if this must stop. */
  pause(): Promise<void>;
}

const MAX_ANSWERS = 2_000_000;
const BYTES_AT_ONCE = 16_000_000;
const TURN_MS = 10;
const TASK_WORK = 50;
/** What a wait for PostgreSQL counts as. */
const WORK_PER_MS = 5000;

function formulaSql({ sql, parameters, result }: Formula, rows: readonly string[]): string {
  const columns = parameters.map((type, i) => `, ${received(`_e.r ->> ${i}`, type)} AS v${i}`).join('');
  return `SELECT ${transport(sql, result)} FROM (SELECT _e.n${columns}
    FROM pg_catalog.jsonb_array_elements(CAST(${literal(`[${rows.join(',')}]`)} AS pg_catalog.jsonb)) WITH ORDINALITY
      AS _e (r, n) OFFSET 0) AS _a ORDER BY _a.n`;
}

/** After an error, only the questions that rest on no guess are asked again, by halves, to find whose it is. */
async function answer(
  inquiry: Inquiry,
  services: Services,
  calculation: Calculation,
  questions: readonly [Value, Question][],
): Promise<void> {
  const { formula, answers } = calculation;
  const rows = questions.map(([, { args }]) =>
    JSON.stringify(args.map((arg, i) => encode(arg, formula.parameters[i]))),
  );
  const isLarge = rows.length > 1 && rows.reduce((bytes, { length }) => bytes + length, 0) > BYTES_AT_ONCE;
  const results = isLarge ? undefined : await services.attempt(formulaSql(formula, rows), formula);
  if (Array.isArray(results)) {
    const decode = decoder(formula.result);
    for (const [i, text] of results.entries()) answers.set(questions[i][0], text === null ? null : decode(text));
    return;
  }
  const sure = results ? questions.filter(([, { asker }]) => asker !== undefined) : questions;
  if (results && questions.length === 1 && sure.length === 1)
    throw new PatternError(results.message, sure[0][1].asker || undefined);
  if (sure.length < questions.length) inquiry.guesses >>= 2;
  for (const half of [sure.slice(0, sure.length >> 1), sure.slice(sure.length >> 1)])
    if (half.length > 0) await answer(inquiry, services, calculation, half);
}

async function serve(inquiry: Inquiry, services: Services): Promise<void> {
  if (inquiry.wanted.size > 0) await services.load([...inquiry.wanted]);
  inquiry.wanted.clear();
  for (const calculation of inquiry.calculations.values()) {
    const questions = calculation.open.size > 0 ? [...calculation.open] : undefined;
    if (!questions) continue;
    calculation.open.clear();
    if (calculation.answers.size > MAX_ANSWERS) calculation.answers.clear();
    const started = performance.now();
    await answer(inquiry, services, calculation, questions);
    inquiry.charge(
      questions.find(([, { asker }]) => asker)?.[1].asker ?? 0,
      WORK_PER_MS * (performance.now() - started),
    );
  }
}

export async function runAll(inquiry: Inquiry, services: Services, tasks: Task[]): Promise<void> {
  for (let pausedAt = performance.now(); tasks.length > 0;) {
    const waiting: Task[] = [];
    for (const task of tasks) {
      if (!task.next().done) waiting.push(task);
      inquiry.work += TASK_WORK;
      if (!inquiry.isTired) continue;
      inquiry.newTurn();
      if (performance.now() - pausedAt < TURN_MS) continue;
      await services.pause();
      pausedAt = performance.now();
    }
    await serve(inquiry, services);
    if (performance.now() - pausedAt > TURN_MS) pausedAt = await services.pause().then(() => performance.now());
    tasks = waiting;
  }
}
