// The table of all URLs. Every row is in memory, and one page of them is in the document.
// Text reaches the document only as text nodes.

const PAGE_LENGTH = 25;
/** How many of a row's findings are named. */
const NAMED = 3;

/**
 * A row as `site/table.rs` writes it.
 * @typedef {[number, string, string, string, string, number, number | null, number | null, number,
 *   number | null, number[]]} Written
 * @typedef {ReturnType<typeof toRow>} Row
 */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the report has no #${id}`);
  return found;
}

const section = byId("pages", HTMLElement);
const search = byId("search", HTMLInputElement);
const [outcomeFilter, findingFilter, clientFilter] = ["outcome", "finding", "client"].map((id) =>
  byId(id, HTMLSelectElement),
);
const [previous, next] = ["previous", "next"].map((id) => byId(id, HTMLButtonElement));
const mainOrigin = `${section.dataset.origin}/`;

/**
 * What a filter's options say of each id. A higher rank comes earlier in the filter.
 * @param {HTMLSelectElement} filter
 */
function meanings(filter) {
  /** @type {{name: string, tone: string, rank: number}[]} */
  const found = [];
  for (const { value, index, dataset } of [...filter.options].slice(1)) {
    found[Number(value)] = { name: dataset.name ?? "", tone: dataset.tone ?? "", rank: filter.length - index };
  }
  return found;
}

const outcomes = meanings(outcomeFilter);
const findings = meanings(findingFilter);

/** @param {Written} written */
function toRow([number, url, about, referrer, client, outcome, status, size, cut, time, groups]) {
  groups.sort((a, b) => findings[b].rank - findings[a].rank);
  return { number, url, about, referrer, client, outcome, status, size, cut, time, groups, searched: "" };
}

async function readRows() {
  const text = atob(byId("rows", HTMLScriptElement).text);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return /** @type {Written[]} */ (await new Response(json).json()).map(toRow);
}

/** @type {Record<string, (row: Row) => string | number | null>} */
const SORT_KEYS = {
  url: (row) => row.url,
  outcome: (row) => -outcomes[row.outcome].rank,
  status: (row) => row.status,
  size: (row) => row.size,
  time: (row) => row.time,
  findings: (row) => findings[row.groups[0]]?.rank ?? 0,
};

/**
 * Rows with no value come last in either direction; ties go by outcome, and then as in the store.
 * @param {string} column
 * @param {boolean} descending
 */
function sort(column, descending) {
  // Rows of one value share a bucket, so that only the distinct values are compared.
  /** @type {Map<string | number | null, Row[]>} */
  const buckets = Map.groupBy(rows, SORT_KEYS[column]);
  const sign = descending ? -1 : 1;
  const values = [...buckets.keys()].filter((value) => value !== null).sort((a, b) => (a < b ? -sign : sign));
  sorted = [];
  for (const value of [...values, null]) {
    for (const row of buckets.get(value) ?? []) sorted.push(row);
  }
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const [outcome, finding, client] = [outcomeFilter.value, findingFilter.value, clientFilter.value];
  /** @param {string} text */
  const hasWords = (text) => words.every((word) => text.includes(word));
  matches = sorted.filter(
    (row) =>
      (!outcome || row.outcome === Number(outcome)) &&
      (!finding || row.groups.includes(Number(finding))) &&
      (!client || row.client === client) &&
      (words.length === 0 || hasWords((row.searched ||= `${row.url} ${row.about}`.toLowerCase()))),
  );
  show(0);
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {number} count */
const grouped = (count) => count.toLocaleString("en");

/** @param {string} url */
const shortened = (url) => (url.startsWith(mainOrigin) ? url.slice(mainOrigin.length - 1) : url);

/** @param {number} bytes */
function inUnits(bytes) {
  const power = [0, 1, 2].find((below) => bytes < 1024 ** (below + 1)) ?? 3;
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(Number.isInteger(amount) ? 0 : 1)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/**
 * A link to the page's part of this report if it has one, or else to the page itself.
 * @param {Row} row
 */
function address({ number, url }) {
  const isWeb = /^https?:\/\//.test(url) && !url.endsWith("…");
  const href = document.getElementById(`page-${number}`) ? `#page-${number}` : isWeb && url;
  const made = element(href ? "a" : "span", "url", shortened(url));
  if (href) made.setAttribute("href", href);
  return made;
}

/** @param {Row} row */
function draw(row) {
  const outcome = outcomes[row.outcome];
  const notes = [row.about, row.referrer && `Found on ${shortened(row.referrer)}`].filter(Boolean);
  const client = clientFilter.length > 2 ? row.client : "";
  const badges = row.groups.slice(0, NAMED).map((id) => {
    const { name, tone } = findings[id];
    return element("span", `badge ${tone}`, element("span", "unseen", `${tone}: `), name);
  });
  const unnamed = row.groups.length > NAMED ? `and ${row.groups.length - NAMED} more` : "";
  return element(
    "tr",
    "",
    element("td", "wrap", address(row), ...notes.map((note) => element("small", "", note))),
    element("td", "", element("i", `swatch ${outcome.tone}`), outcome.name, element("small", "", client)),
    element("td", "number", `${row.status ?? ""}`),
    element("td", "number", row.size === null ? "" : inUnits(row.size), element("small", "", row.cut ? "cut" : "")),
    element("td", "number", row.time === null ? "" : `${row.time ? grouped(row.time) : "<1"} ms`),
    element("td", "", ...badges, element("small", "", unnamed)),
  );
}

/** @param {number} first */
function show(first) {
  start = first;
  const end = Math.min(start + PAGE_LENGTH, matches.length);
  byId("listing", HTMLElement).replaceChildren(...matches.slice(start, end).map(draw));
  byId("position", HTMLElement).textContent =
    end === 0 ? "No URL matches." : `${grouped(start + 1)}–${grouped(end)} of ${grouped(matches.length)}`;
  // A button that was really disabled would drop the keyboard's focus.
  previous.ariaDisabled = `${start === 0}`;
  next.ariaDisabled = `${end === matches.length}`;
}

/**
 * @param {HTMLButtonElement} button
 * @param {number} step
 */
function turnsPage(button, step) {
  button.addEventListener("click", () => {
    if (button.ariaDisabled === "true") return;
    show(start + step);
    button.scrollIntoView({ block: "nearest" });
  });
}

/** @param {HTMLButtonElement} button */
function sortsColumn(button) {
  const column = button.dataset.sort ?? "";
  const heading = /** @type {HTMLElement} */ (button.parentElement);
  button.addEventListener("click", () => {
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : !["url", "outcome"].includes(column);
    section.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.ariaSort = descending ? "descending" : "ascending";
    sort(column, descending);
    filter();
  });
}

/** @param {HTMLAnchorElement} link */
function setsFilters(link) {
  link.addEventListener("click", () => {
    outcomeFilter.value = link.dataset.outcome ?? "";
    findingFilter.value = link.dataset.finding ?? "";
    search.value = clientFilter.value = "";
    filter();
  });
}

const rows = (await readRows()).sort((a, b) => outcomes[b.outcome].rank - outcomes[a.outcome].rank);
let sorted = rows;
let matches = rows;
let start = 0;

sort("findings", true);
filter();
section.addEventListener("input", filter);
turnsPage(previous, -PAGE_LENGTH);
turnsPage(next, PAGE_LENGTH);
section.querySelector("thead")?.querySelectorAll("button").forEach(sortsColumn);
[...document.querySelectorAll("a")].filter(({ dataset }) => dataset.outcome ?? dataset.finding).forEach(setsFilters);

const leftOut = Number(section.dataset.total) - rows.length;
Object.assign(byId("left-out", HTMLElement), {
  hidden: leftOut === 0,
  textContent: `This table had no room for ${grouped(leftOut)} of the URLs. The sections above count them all.`,
});
byId("browser", HTMLElement).hidden = false;
