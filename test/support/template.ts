// Copying a database that has Argus in it takes a fraction of the time of installing Argus.
import { randomBytes } from 'node:crypto';
import type * as Installation from '../../src/schema/install.js';
import { moduleAt } from './compiled.js';
import { administer } from './server.js';

/** The name of the database, and of the role that owns Argus in it. */
export const TEMPLATE = 'argus_template';

// As in server.ts, this module can be loaded twice.
const templates = ((globalThis as { argusTestTemplates?: Map<string, Promise<void>> }).argusTestTemplates ??=
  new Map());

export async function install(url: string): Promise<void> {
  const installation = (await import(moduleAt('src/schema/install.ts').href)) as typeof Installation;
  await installation.install(url);
}

/** Only for a server that this process has to itself, and that ends with the run. */
export async function prepareTemplate(serverUrl: string): Promise<void> {
  if (!templates.has(serverUrl)) templates.set(serverUrl, create(serverUrl));
  await templates.get(serverUrl);
}

async function create(serverUrl: string): Promise<void> {
  const password = randomBytes(12).toString('hex');
  // The role must not own the database, which REASSIGN OWNED in a copy would then hand over too.
  await administer(
    serverUrl,
    `CREATE ROLE ${TEMPLATE} LOGIN PASSWORD '${password}'`,
    `CREATE DATABASE ${TEMPLATE}`,
    `GRANT CREATE ON DATABASE ${TEMPLATE} TO ${TEMPLATE}`,
  );
  await install(Object.assign(new URL(serverUrl), { username: TEMPLATE, password, pathname: TEMPLATE }).href);
}
