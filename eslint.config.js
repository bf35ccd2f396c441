import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

export default defineConfig(
  { ignores: ['dist', '.argus'] },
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
    files: ['{src,rete,patterns,mining,lexer,values,migrations}/**/*.ts', 'console/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' },
  },
  {
    // Chai's `expect(x).to.be.empty` is an expression on its own.
    files: ['test/**'],
    rules: { '@typescript-eslint/no-unused-expressions': 'off' },
  },
  {
    files: ['{rete,patterns,mining,lexer,values}/**'],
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
