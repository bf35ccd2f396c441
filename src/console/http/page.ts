import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Hono } from 'hono';
import type { SecureHeadersVariables } from 'hono/secure-headers';
import { getMimeType } from 'hono/utils/mime';

type Routes = Hono<{ Variables: SecureHeadersVariables }>;

/**
 * The bundle is read once, with a route for each file, so no request ever names a path on disk.
 * It holds no data and needs no token.
 */
export async function pageRoutes(): Promise<Routes> {
  const folder = join(dirname(createRequire(import.meta.url).resolve('pg-argus/package.json')), 'dist', 'console');
  const names = await readdir(folder).catch((cause: unknown) => {
    throw new Error('The console\'s page has not been built. In the source folder, run "npm run build".', { cause });
  });
  const routes: Routes = new Hono();
  for (const name of names) {
    const text = await readFile(join(folder, name), 'utf8');
    if (name === 'index.html') routes.get('/', (c) => c.html(text.replace('NONCE', c.get('secureHeadersNonce') ?? '')));
    else routes.get(`/${name}`, (c) => c.body(text, 200, { 'content-type': getMimeType(name) ?? 'text/plain' }));
  }
  return routes;
}
