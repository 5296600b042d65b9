// Checks that a file shows TEXT as text, fits a phone, and passes axe in light and dark:
// node sound.js BROWSER FILE TEXT
import assert from "node:assert/strict";
import { assertAccessible } from "./accessible.js";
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

  await assertAccessible(page);
});
