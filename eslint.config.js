import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['web/dist/', '.cache/'] },
  js.configs.recommended,
  { files: ['web/loader.js'], languageOptions: { globals: { ...globals.browser, Go: 'readonly' } } },
  { files: ['web/{bridge,early,unpack}.js', 'web/library/*.js', 'examples/**/*.{js,jsx}'], languageOptions: { globals: globals.browser, parserOptions: { ecmaFeatures: { jsx: true } } } },
  { files: ['examples/*.jsx'], rules: { 'no-unused-vars': ['error', { varsIgnorePattern: '^[A-Z]' }] } }, // the rule cannot see a component's use
  { files: ['web/sw.js'], languageOptions: { sourceType: 'script', globals: globals.serviceworker } },
  { files: ['web/importer.js', 'web/meshing.js'], languageOptions: { sourceType: 'script', globals: { ...globals.worker, Go: 'readonly' } } },
];
