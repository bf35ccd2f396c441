// Keeps a worker in the scheduler for each profile that is rerun.
import { required } from '../../../common/collections.js';
import type { Definition } from '../../catalog/definitions.js';
import type { Client } from '../../database/database.js';
import type { ProfileState } from '../../scheduler/roster.js';
import type { Runtime, Service } from '../../scheduler/runtime.js';
import { Rerun } from './rerun.js';

export class Reruns implements Service {
  readonly #served = new WeakSet<ProfileState>();

  constructor(readonly runtime: Runtime) {}

  get #unserved(): ProfileState[] {
    const { roster } = this.runtime;
    return roster.entries(roster.reruns).filter((state) => !this.#served.has(state));
  }

  #add(rerun: Rerun): void {
    this.#served.add(rerun.state);
    this.runtime.scheduler.add(rerun);
  }

  pump(): void {
    for (const state of this.#unserved)
      if (!this.runtime.roster.busy.has(state.id)) this.#add(new Rerun(this.runtime, state));
  }

  hasReached(): boolean {
    return this.#unserved.length === 0;
  }

  /** Runs a claimed profile that is new to this strategy, and makes it active. */
  async admit(client: Client, profile: Definition, reason: string): Promise<void> {
    const rerun = new Rerun(this.runtime, required(this.runtime.roster.get(profile.id), 'the profile'));
    await rerun.start(client, profile, reason);
    this.#add(rerun);
  }
}
