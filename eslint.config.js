import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['web/vendor/', 'build/', '.tools/'] },
  js.configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'], 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['web/**'], languageOptions: { globals: globals.browser } },
  // Browser tests hand functions to the page.
  { files: ['tests/**', 'scripts/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
