import htmx from "htmx.org";

const app = document.getElementById("app");
app.innerHTML = `<main hx-get="/products.html" hx-trigger="load">Loading</main>`;
htmx.process(app);
