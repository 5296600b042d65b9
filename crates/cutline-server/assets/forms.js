
// A button may ask first (`data-confirm`), and say that it is at work (`data-busy`).

addEventListener("submit", (event) => {
  const button = event.submitter;
  const { confirm: question, busy } = button?.dataset ?? {};
  if (question && !confirm(question)) return event.preventDefault();
  if (!button || !busy) return;
  const label = button.textContent;
  button.textContent = busy;
  addEventListener("pagehide", () => (button.textContent = label), { once: true });
});
