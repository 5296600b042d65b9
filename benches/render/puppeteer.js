// Puppeteer's side of the comparison, as its guides do it: a new context for each page, and
// `networkidle0`. Run from the folder of the test apps: node puppeteer.js BROWSER URL CONCURRENCY
const { createRequire } = require("node:module");
const { createInterface } = require("node:readline");

const { launch } = createRequire(`${process.cwd()}/`)("puppeteer-core");
const [executablePath, url, concurrency] = process.argv.slice(2);
const PROOF = ["50 products", "Made with React"];

async function isWhole(browser) {
  const context = await browser.createBrowserContext();
  const page = await context.newPage();
  await page.goto(url, { waitUntil: "networkidle0" });
  const html = await page.content();
  await context.close();
  return PROOF.every((text) => html.includes(text));
}

async function main() {
  const args = process.getuid() === 0 ? ["--no-sandbox"] : [];
  const defaultViewport = { width: 1024, height: 1024 };
  const browser = await launch({ executablePath, args, defaultViewport, headless: "shell", pipe: true });
  for await (const order of createInterface({ input: process.stdin })) {
    let left = Number(order);
    let whole = 0;
    const lane = async () => {
      while (left-- > 0) if (await isWhole(browser)) whole++;
    };
    await Promise.all(Array.from({ length: Number(concurrency) }, lane));
    console.log(whole);
  }
  await browser.close();
}

main();
