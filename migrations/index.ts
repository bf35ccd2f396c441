import type { Migration } from 'kysely';
import * as interfaceTables from './001_interface.js';
import * as engineTables from './002_engine.js';

/** Listed here rather than read from the folder, so that a bundler finds them too. */
export const migrations: Record<string, Migration> = {
  '001_interface': interfaceTables,
  '002_engine': engineTables,
};
