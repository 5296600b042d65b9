// A link to a folded page unfolds it.

/** @param {string} hash */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

reveal(location.hash);
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement) reveal(target.getAttribute("href") ?? "");
});
