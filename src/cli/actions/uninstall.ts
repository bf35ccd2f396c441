import { createInterface } from 'node:readline';
import pg from 'pg';
import { uninstall } from '../../schema/uninstall.js';
import { report } from '../core/output.js';

/** The first line of input, or nothing if it ends first, as it does in a script. */
async function ask(question: string): Promise<string> {
  process.stderr.write(question);
  for await (const line of createInterface({ input: process.stdin })) return line.trim();
  process.stderr.write('\n');
  return '';
}

export async function confirmAndUninstall(databaseUrl: string, { yes }: { yes?: boolean }): Promise<void> {
  if (!yes) {
    const { database, host, port } = new pg.Client(databaseUrl);
    const answer = await ask(
      `Delete every Argus profile, alert and trigger in database "${database}" on ${host}:${port}? [y/N] `,
    );
    if (!/^y(es)?$/i.test(answer)) throw new Error('Nothing was removed. Answer "yes", or pass --yes.');
  }
  await uninstall(databaseUrl);
  report({ uninstalled: true }, () => 'Argus is uninstalled.');
}
