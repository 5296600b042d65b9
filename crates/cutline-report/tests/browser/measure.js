// Times a report: opening it, sorting by each column and searching. node measure.js BROWSER FILE
import { withPage } from "./open.js";

await withPage(async (page) => {
  const session = await page.createCDPSession();
  await session.send("Performance.enable");
  const cpu = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return metrics.find(({ name }) => name === "ProcessTime").value * 1000;
  };
  const time = async (name, act) => {
    const [start, spent] = [performance.now(), await cpu()];
    await act();
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const [wall, used] = [performance.now() - start, (await cpu()) - spent];
    console.log(`${name}: ${wall.toFixed(0)} ms, ${used.toFixed(0)} ms of the page's CPU`);
  };

  await time("open", async () => {
    await page.reload();
    await page.waitForSelector("#listing tr");
  });
  for (const column of await page.$$eval("[data-sort]", (all) => all.map(({ dataset }) => dataset.sort))) {
    await time(`sort by ${column}`, () => page.$eval(`[data-sort=${column}]`, (button) => button.click()));
  }
  await page.focus("#search");
  await time("search", () => page.keyboard.sendCharacter("smoked oolong"));
});
