import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { Account } from './account.js';

/** Where and as whom PostgreSQL's programs run. */
export interface Site {
  folder: string;
  binaries: string;
  account: Account | undefined;
}

export interface Outcome {
  ok: boolean;
  errors: string;
}

/**
 * Runs one of PostgreSQL's programs. `args` is given the path by which the program can reach the site's folder.
 *
 * A borrowed account may be unable to walk down to that folder (anything under /root), and opening up its parents
 * would expose the user's other files. So on Linux the program inherits the open folder, and names it through /proc.
 */
export async function runTool(site: Site, tool: string, args: (folder: string) => string[]): Promise<Outcome> {
  const inherited = site.account && process.platform === 'linux' ? [openSync(site.folder, 'r')] : [];
  try {
    const child = spawn(join(site.binaries, tool), args(inherited.length > 0 ? '/proc/self/fd/3' : site.folder), {
      ...site.account,
      cwd: parse(site.folder).root,
      env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('PG'))),
      stdio: ['ignore', 'ignore', 'pipe', ...inherited],
    });
    let errors = '';
    child.stderr?.on('data', (chunk: Buffer) => (errors += chunk.toString()));
    // Not 'close': on Windows the server that pg_ctl leaves behind keeps the pipe open.
    const [status] = (await once(child, 'exit')) as [number | null];
    child.stderr?.destroy();
    return { ok: status === 0, errors: errors.trim() };
  } finally {
    inherited.forEach((descriptor) => closeSync(descriptor));
  }
}
