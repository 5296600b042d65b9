// Times a report: opening it, sorting by each column and searching. node measure.js BROWSER FILE
import { withPage } from "./open.js";

await withPage(async (page) => {
  const times = await page.evaluate(() => {
    const found = { open: performance.now() };
    const time = (name, act) => {
      const start = performance.now();
      act();
      document.body.getBoundingClientRect();
      found[name] = performance.now() - start;
    };
    for (const button of document.querySelectorAll("[data-sort]")) {
      time(`sort by ${button.dataset.sort}`, () => button.click());
    }
    const search = document.querySelector("#search");
    search.value = "smoked oolong";
    time("search", () => search.dispatchEvent(new Event("input", { bubbles: true })));
    return found;
  });
  for (const [name, ms] of Object.entries(times)) console.log(`${name}: ${ms.toFixed(0)} ms`);
});
