import assert from "node:assert/strict";
import axe from "axe-core";

/** Checks that a page fits and passes axe, wide and light, then narrow and dark. `seen` is called in each. */
export async function assertAccessible(page, seen = async (_scheme) => {}) {
  await page.evaluate(axe.source);
  for (const [width, value] of [[1200, "light"], [360, "dark"]]) {
    await page.setViewport({ width, height: 900 });
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    await seen(value);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
  }
}
