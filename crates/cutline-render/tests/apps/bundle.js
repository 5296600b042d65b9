// Prints the production bundle of one app: node bundle.js src/react.jsx
import { build } from "esbuild";

await build({ entryPoints: [process.argv[2]], bundle: true, minify: true, jsx: "automatic" });
