// A running node may hold other people's constants, or exist only for their sake. So an analyst is shown
// a plan of their own profiles by themselves, compiled here with their own rights: nothing else can get into it.
import { groupBy, remember, sum } from '../../../common/collections.js';
import { parameterize, shapeOf } from '../../../rete/analysis/shape.js';
import { loadParser } from '../../../rete/analysis/syntax.js';
import { compile, type Compiled } from '../../../rete/compile.js';
import { Inseparable, Unsupported } from '../../../rete/core/errors.js';
import { contextKey, type Definition } from '../../catalog/definitions.js';
import { KnownFacts } from '../../catalog/facts.js';
import { type Client, rowsOf } from '../../database/database.js';
import { Session } from '../../profiles/backtest/session.js';
import type { PlannedGroup, Plans } from './graph.js';

type Member = Pick<Definition, 'definition' | 'columns' | 'key' | 'context'> & { readonly name: string };
type Planned = PlannedGroup & Pick<Compiled, 'nodes'>;

/** The page draws what there is after this long, and asks again. */
const PLANNING_MS = 400;
const MAX_SHAPES = 100;

const MINE = `FROM argus.profiles p JOIN argus.profile_status s USING (name)
  WHERE s.state = 'active' AND s.strategy = 'incremental' AND p.analysis ->> 'pattern' IS NULL
  AND ($1::text IS NULL OR p.name = $1)`;

/** Changes whenever `readShapes` would give something else. */
export const VERSIONS = `SELECT coalesce(md5(string_agg(p.id || ' ' || p.version || ' ' || p.name, ',' ORDER BY p.id)),
                                         '') ${MINE}`;

async function readShapes(client: Client, profile?: string): Promise<Member[][]> {
  const members = await rowsOf<Member>(
    client,
    `
    SELECT p.name, p.key, p.analysis ->> 'definition' AS definition, p.analysis -> 'columns' AS columns,
           (p.analysis -> 'context') - 'search_path' AS context
    ${MINE} ORDER BY p.id`,
    [profile],
  );
  const shapes = groupBy(members, ({ definition, columns, key, context }) =>
    JSON.stringify([shapeOf(definition).key, columns, key, context]),
  );
  return [...shapes.values()].sort((a, b) => b.length - a.length);
}

export class OwnPlans {
  readonly #planned: Planned[] = [];
  readonly #builtInFacts = new Map<string, unknown>();

  private constructor(
    readonly profiles: number,
    readonly waiting: Member[][],
  ) {}

  static async read(client: Client, profile?: string): Promise<OwnPlans> {
    await loadParser();
    const shapes = await readShapes(client, profile);
    return new OwnPlans(sum(shapes.map(({ length }) => length)), shapes.slice(0, MAX_SHAPES));
  }

  async #plan(client: Client, facts: KnownFacts, members: readonly Member[]): Promise<void> {
    const [{ definition, columns, key }] = members;
    const template = parameterize(
      definition,
      members.map((member) => shapeOf(member.definition).literals),
    );
    const request = {
      template,
      members: members.length,
      columns,
      key,
      disabled: new Set<never>(),
      stored: [],
      name: '',
    };
    try {
      const { nodes, production, notes, args } = await facts.compile(client, (known) => compile(known, request));
      this.#planned.push({
        nodes,
        production,
        notes,
        profiles: members.length,
        names: members.map(({ name }) => name),
        args: members.length === 1 ? args.map(([own]) => own) : null,
      });
    } catch (error) {
      if (error instanceof Inseparable && members.length > 1)
        this.waiting.push(
          ...members.slice(0, MAX_SHAPES - this.#planned.length - this.waiting.length).map((member) => [member]),
        );
      else if (!(error instanceof Unsupported)) throw error;
    }
  }

  /** `client` must be outside a transaction. */
  async planMore(client: Client): Promise<Plans> {
    const compiler = new Session(client).forCompiler();
    const facts = new Map<string, KnownFacts>();
    for (const deadline = Date.now() + PLANNING_MS; this.waiting.length > 0 && Date.now() < deadline;) {
      const [members] = this.waiting.splice(0, 1);
      await this.#plan(
        compiler,
        remember(facts, contextKey(members[0].context), () => new KnownFacts(members[0].context, this.#builtInFacts)),
        members,
      );
    }
    const users: Record<string, number> = {};
    for (const { nodes, profiles } of this.#planned)
      for (const { id } of nodes) users[id] = (users[id] ?? 0) + profiles;
    return { groups: this.#planned, nodes: this.#planned.flatMap(({ nodes }) => nodes), users, sizes: {} };
  }
}
