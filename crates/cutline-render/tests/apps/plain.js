// Prints the text that plain Chromium shows for a page, with its own network and the real clock,
// once the page has a footer: node plain.js BROWSER URL
import { launch } from "puppeteer-core";

const [executablePath, url] = process.argv.slice(2);
const args = process.getuid() === 0 ? ["--no-sandbox"] : [];
const browser = await launch({ executablePath, args, headless: "shell", pipe: true, timeout: 0 });
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  await page.waitForSelector(">>> footer");
  // The accessibility tree is the browser's own account of what it shows.
  const { nodes } = await (await page.createCDPSession()).send("Accessibility.getFullAXTree");
  const byId = new Map(nodes.map((node) => [node.nodeId, node]));
  const text = (node) =>
    node.role.value === "StaticText" ? node.name.value : node.childIds.map((id) => text(byId.get(id))).join("");
  console.log(text(nodes[0]));
} finally {
  await browser.close();
}
