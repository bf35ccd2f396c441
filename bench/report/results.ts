import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Figure } from '../harness/figures.js';
import { SCENARIOS } from '../scenarios/index.js';

export const RESULTS_FILE = fileURLToPath(new URL('../results.json', import.meta.url));

export interface Result {
  title: string;
  method: string;
  /** The versions, the hardware and the seed. */
  conditions: string;
  commit: string;
  figures: Figure[];
}

export function readResults(): Record<string, Result> {
  return existsSync(RESULTS_FILE) ? (JSON.parse(readFileSync(RESULTS_FILE, 'utf8')) as Record<string, Result>) : {};
}

/** Replaces one scenario's result, and keeps those of the others that still exist. */
export function saveResult(name: string, result: Result): void {
  const merged = { ...readResults(), [name]: result };
  const ordered = Object.fromEntries(Object.keys(SCENARIOS).map((scenario) => [scenario, merged[scenario]]));
  writeFileSync(RESULTS_FILE, `${JSON.stringify(ordered, null, 2)}\n`);
}
