// An ESLint rule: no folder may import a folder that imports it, directly or through others.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import ts from 'typescript';

const folderOf = (from, specifier) => dirname(resolve(from, specifier));
const known = new Map();

/** The other folders that the files directly in a folder import. */
function importsOf(folder) {
  if (!known.has(folder)) {
    const imported = readdirSync(folder)
      .filter((name) => /\.tsx?$/.test(name))
      .flatMap((name) => ts.preProcessFile(readFileSync(join(folder, name), 'utf8')).importedFiles)
      .filter(({ fileName }) => fileName.startsWith('.'));
    known.set(folder, new Set(imported.map(({ fileName }) => folderOf(folder, fileName))));
  }
  return known.get(folder);
}

/** The folders on a shortest chain of imports, if there is one. */
function chain(from, to) {
  const chains = new Map([[from, [from]]]);
  for (const [folder, path] of chains)
    for (const next of importsOf(folder)) if (!chains.has(next)) chains.set(next, [...path, next]);
  return chains.get(to);
}

export const noFolderCycles = {
  create(context) {
    const folder = dirname(context.filename);
    const check = ({ source }) => {
      if (!source?.value?.startsWith('.')) return;
      const target = folderOf(folder, source.value);
      const back = target === folder ? undefined : chain(target, folder);
      if (!back) return;
      const names = [folder, ...back].map((each) => relative(context.cwd, each));
      context.report({ node: source, message: `Imports go one way, but these go round: ${names.join(' -> ')}.` });
    };
    return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check };
  },
};
