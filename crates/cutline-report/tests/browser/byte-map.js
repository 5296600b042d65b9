// Saves a picture of an inspection's byte map: node byte-map.js BROWSER FILE PICTURE
import { withPage } from "./open.js";

await withPage(async (page) => {
  await page.setViewport({ width: 880, height: 900, deviceScaleFactor: 2 });
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "light" }]);
  // The card keeps its own background, so it reads on any page.
  await page.$eval("body", (body) => (body.style.background = "none"));
  const card = await page.$(".card:has(> .byte-map)");
  await card.screenshot({ path: process.argv[4], omitBackground: true });
});
