module.exports = [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { globals: { ...require("globals").browser, Chart: "readonly" } },
    rules: { eqeqeq: "error", "prefer-const": "error" },
  },
];
