// Bundles the page into dist/console, with the licences of the libraries that end up in it.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath, URL } from 'node:url';
import { build } from 'esbuild';

const folder = fileURLToPath(new URL('.', import.meta.url));
const outdir = join(folder, '../dist/console');

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: folder,
  entryPoints: ['main.tsx', 'style.css', 'index.html', 'icon.svg'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2022',
  minify: true,
  metafile: true,
});

const libraries = new Map(
  Object.keys(metafile.inputs).flatMap((path) => {
    const found = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path);
    return found ? [[found[1], resolve(folder, found[0])]] : [];
  }),
);
const licences = [...libraries].sort().map(([name, path]) => {
  const file = readdirSync(path).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} has no licence file to ship with the page.`);
  return `${name}\n\n${readFileSync(join(path, file), 'utf8').trim()}\n`;
});
writeFileSync(join(outdir, 'licences.txt'), licences.join(`\n${'-'.repeat(80)}\n\n`));
