import { type Client, rowsOf, valueOf } from '../../database/database.js';
import type { Graph } from '../core/api.js';
import type { Connections } from '../core/connections.js';
import { drawPlans, MAX_ROOTS, type Plans } from './graph.js';
import { OwnPlans, VERSIONS } from './own.js';

type Found = Pick<Graph, 'profiles' | 'isRunning' | 'isPartial'> & { readonly plans: Plans };

async function absenceOf(client: Client, name: string): Promise<string> {
  const status = (
    await rowsOf<{ state: string; reason: string | null }>(
      client,
      'SELECT state, reason FROM argus.profile_status WHERE name = $1',
      [name],
    )
  ).at(0);
  if (!status) return `There is no profile named "${name}" that you may see.`;
  if (status.state !== 'active') return `"${name}" is ${status.state}, and only an active profile has nodes.`;
  return `"${name}" runs outside the network, because of ${status.reason ?? 'its row pattern'}.`;
}

export class Networks {
  /** Planning takes a while, so the last plan is kept for as long as its profiles stay the same. */
  #own: { readonly versions: string; readonly plans: OwnPlans } | undefined;

  constructor(readonly connections: Connections) {}

  async #running(client: Client, profile?: string): Promise<Found | undefined> {
    if (!(await valueOf<boolean>(client, `SELECT has_function_privilege('argus.network(text, integer)', 'EXECUTE')`)))
      return undefined;
    const { profiles, ...plans } = await valueOf<Plans & { profiles: number }>(client, 'SELECT argus.network($1, $2)', [
      profile,
      MAX_ROOTS,
    ]);
    return { plans, profiles, isRunning: true, isPartial: false };
  }

  async #planned(profile?: string): Promise<Found> {
    const { plans: own } = (this.#own = await this.connections.read(async (client) => {
      const versions = await valueOf<string>(client, VERSIONS, [profile]);
      return this.#own?.versions === versions ? this.#own : { versions, plans: await OwnPlans.read(client, profile) };
    }));
    const plans = await this.connections
      .use((client) => own.planMore(client))
      .catch((error: unknown) => {
        this.#own = undefined;
        throw error;
      });
    return { plans, profiles: own.profiles, isRunning: false, isPartial: own.waiting.length > 0 };
  }

  /** One profile's part of the network, or else its most shared parts. */
  async draw(profile?: string): Promise<Graph> {
    const { plans, ...found } =
      (await this.connections.read((client) => this.#running(client, profile))) ?? (await this.#planned(profile));
    const absence =
      profile !== undefined && plans.groups.length === 0
        ? await this.connections.read((client) => absenceOf(client, profile))
        : null;
    return { ...found, ...drawPlans(plans), absence };
  }
}
