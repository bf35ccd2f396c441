import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';
import { noFolderCycles } from './lint/no-folder-cycles.js';

/** The engine's folders in `src/`, lowest first. Each may import only those before it. */
const LAYERS = ['database', 'threads', 'catalog', 'log', 'scheduler', 'work', 'admission', 'upkeep', 'service'];

const layerRules = LAYERS.slice(0, -1).map((layer, at) => {
  const higher = [...LAYERS.slice(at + 1), 'inspection', 'profiles', 'delivery', 'console', 'cli'];
  const pattern = { regex: `^(\\.\\./)+(${higher.join('|')})/`, message: `src/${layer} lies below that folder.` };
  return { files: [`src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] } };
});

export default defineConfig(
  { ignores: ['dist', 'dist-test*', '.argus'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    // Rules that need types are slow, so they cover only what ships.
    files: ['{src,rete,patterns,mining,lexer,values,common,migrations}/**/*.ts', 'console/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { argus: { rules: { 'no-folder-cycles': noFolderCycles } } },
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error', 'argus/no-folder-cycles': 'error' },
  },
  layerRules,
  {
    files: ['src/{scheduler,admission,upkeep}/**'],
    rules: {
      'no-restricted-properties': ['error', { object: 'Date', property: 'now', message: "Use the runtime's clock." }],
    },
  },
  {
    // Chai's `expect(x).to.be.empty` is an expression on its own.
    files: ['test/**'],
    rules: { '@typescript-eslint/no-unused-expressions': 'off' },
  },
  {
    files: ['{rete,patterns,mining,lexer,values,common}/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '(^|/)src/|^pg$',
              message: 'The compilers and algorithms are pure: they do no I/O and know nothing of src/.',
            },
          ],
        },
      ],
    },
  },
);
