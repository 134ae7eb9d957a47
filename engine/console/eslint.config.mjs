// Its paths start from the top of the project, where `./dev lint` runs it.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default typescript.config(
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.url.replace(/^file:\/\/|[^/]*$/g, "") },
    },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Text must stay text." })),
      ],
    },
  },
);
