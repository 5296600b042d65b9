// Checks that a file shows TEXT as text, fits a phone, and passes axe in light and dark:
// node sound.js BROWSER FILE TEXT
import assert from "node:assert/strict";
import axe from "axe-core";
import { withPage } from "./open.js";

await withPage(async (page) => {
  await page.$$eval("details", (folds) => folds.forEach((fold) => (fold.open = true)));
  assert.ok((await page.$eval("main", (main) => main.innerText)).includes(process.argv[4]));
  assert.equal(await page.$("#leak"), null);
  const links = await page.$$eval("a", (all) => all.map((link) => link.getAttribute("href")));
  for (const href of links) {
    assert.ok(href.startsWith("#") ? await page.$(href) : href.startsWith("https://shop.example/"), href);
  }
  assert.ok(await page.$$eval("img", (images) => images.every((image) => image.naturalWidth > 0)));

  await page.evaluate(axe.source);
  for (const [width, value] of [[1200, "light"], [360, "dark"]]) {
    await page.setViewport({ width, height: 900 });
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
  }
});
