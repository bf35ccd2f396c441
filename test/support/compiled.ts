// A thread or process that loads TypeScript takes three times as long to start as one that loads JavaScript, and the
// suite starts hundreds. So `npm test` strips the types once, and runs engines and commands from the result.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

export const ROOT = new URL('../../', import.meta.url);
/** As deep as dist/, so that the code in it finds sql/ and package.json. */
export const OUTPUT = 'dist-test';
const TEST_PROGRAMS = [
  'test/streams/aggregates.ts',
  'test/tools/engine-main.ts',
  'test/tools/host-main.ts',
  'test/tools/wait.ts',
];

/** For `node`, to run TypeScript. */
export const LOADER = ['--import', pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href];

/** Workers inherit the note that it is done. */
export async function compile(): Promise<void> {
  const { build } = await import('esbuild');
  const root = fileURLToPath(ROOT);
  const { include } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8')) as { include: string[] };
  const sources = include.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith('.ts') && !path.endsWith('.d.ts'))
      .map((path) => join(folder, path)),
  );
  rmSync(join(root, OUTPUT), { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: [...sources, ...TEST_PROGRAMS],
    outbase: '.',
    outdir: OUTPUT,
    format: 'esm',
    target: 'es2023',
  });
  process.env.ARGUS_TEST_COMPILED = OUTPUT;
}

/** A module, by its path in the repository: compiled if this run has compiled it, and otherwise its source. */
export function moduleAt(path: string): URL {
  const folder = process.env.ARGUS_TEST_COMPILED;
  return new URL(folder ? `${folder}/${path.replace(/\.ts$/, '.js')}` : path, ROOT);
}

/** The arguments with which `node` runs a program, given by its path in the repository. */
export function programAt(path: string): string[] {
  return [...(process.env.ARGUS_TEST_COMPILED ? [] : LOADER), fileURLToPath(moduleAt(path))];
}
