import type { Migration } from 'kysely';
import * as interfaceTables from './001_interface.js';
import * as engineTables from './002_engine.js';
import * as patternTables from './003_patterns.js';
import * as triageTables from './004_triage.js';
import * as deliveryTables from './005_delivery.js';
import * as streamTables from './006_streams.js';
import * as consoleTables from './007_console.js';
import * as members from './008_members.js';
import * as runtime from './009_runtime.js';
import * as builds from './010_builds.js';

/** Listed here rather than read from the folder, so that a bundler finds them too. */
export const migrations: Record<string, Migration> = {
  '001_interface': interfaceTables,
  '002_engine': engineTables,
  '003_patterns': patternTables,
  '004_triage': triageTables,
  '005_delivery': deliveryTables,
  '006_streams': streamTables,
  '007_console': consoleTables,
  '008_members': members,
  '009_runtime': runtime,
  '010_builds': builds,
};
