// A long run starts thousands of engines and threads, and each would spend most of its life finding its modules.
// So each program is bundled into one file, in a folder of the run's own, which lets several runs share a checkout.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'esbuild';
import { moduleAt, OUTPUT, ROOT } from './compiled.js';

const PROGRAMS = [
  'src/schema/install.ts',
  'src/service/engine.ts',
  'src/work/feeds/matching/thread-main.ts',
  'src/work/streams/thread-main.ts',
  'test/tools/engine-main.ts',
];
/** They look for files beside their own, or are loaded only on demand. */
const UNBUNDLED = ['libpg-query', 'pg-native', 'tsx'];
/** For the CommonJS packages in a bundle. */
const REQUIRE =
  `import { createRequire as requireFrom } from 'node:module'; ` + `const require = requireFrom(import.meta.url);`;

const root = fileURLToPath(ROOT);

/** Gives each module the URL that it would have if it were compiled alone, from which it finds threads and sql/. */
const ownUrls: Plugin = {
  name: 'own-urls',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll(
        'import.meta.url',
        JSON.stringify(moduleAt(relative(root, path))),
      ),
      loader: 'ts',
    }));
  },
};

/** From here on, `moduleAt` and `programAt` give the bundles. They are deleted when the process exits. */
export async function bundleEngine(): Promise<void> {
  const { build } = await import('esbuild');
  const folder = (process.env.ARGUS_TEST_COMPILED = `${OUTPUT}-${process.pid}`);
  process.once('exit', () => rmSync(new URL(folder, ROOT), { recursive: true, force: true }));
  // Otherwise an edit during the run would make its next engine an upgrade.
  cpSync(new URL('sql', ROOT), new URL(`${folder}/sql`, ROOT), { recursive: true });
  await build({
    absWorkingDir: root,
    entryPoints: PROGRAMS,
    outbase: '.',
    outdir: folder,
    bundle: true,
    external: UNBUNDLED,
    banner: { js: REQUIRE },
    plugins: [ownUrls],
    platform: 'node',
    format: 'esm',
    target: 'es2023',
  });
}
