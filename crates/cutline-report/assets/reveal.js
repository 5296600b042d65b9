// A link to a folded page unfolds it.

/** @param {string} hash */
function reveal(hash) {
  let fold = document.getElementById(hash.slice(1))?.closest("details");
  for (; fold; fold = fold.parentElement?.closest("details")) fold.open = true;
}

reveal(location.hash);
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement) reveal(target.getAttribute("href") ?? "");
});
