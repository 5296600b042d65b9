// Runs in each worker before its own script.

/** Milliseconds of a worker's timers, in all, that its page waits for. They run in real time. */
const WORKER_TIMERS_MS = 2000;

/** Returns each mark from the page once this worker has nothing left to do. */
function startWorker() {
  const scope = /** @type {any} */ (globalThis);
  const post = scope.postMessage.bind(scope);
  const later = setTimeout.bind(scope);
  let marks = 0;
  const answer = () => {
    if (pending.count > 0) return;
    for (; marks > 0; marks--) post(MARK);
  };
  const pending = new Pending(() => pending.count === 0 && later(answer));
  scope.addEventListener("message", (/** @type {MessageEvent} */ event) => {
    if (event.data !== MARK) return;
    event.stopImmediatePropagation();
    marks++;
    later(answer);
  });
  wrap(scope, ["close"], (call) => {
    post(`${MARK}:closed`);
    call();
  });

  let allowance = WORKER_TIMERS_MS;
  /** @type {Map<number, () => void>} */
  const timers = new Map();
  wrap(scope, ["setTimeout"], (call, _, [, delay]) => {
    const id = call();
    const cost = Math.max(Number(delay) || 0, 4);
    if (cost <= allowance) {
      allowance -= cost;
      const end = pending.begin();
      timers.set(id, end);
      later(end, cost);
    }
    return id;
  });
  wrap(scope, ["clearTimeout"], (call, _, [id]) => {
    call();
    timers.get(id)?.();
  });

  pending.watchPlatform();
  pending.promises(scope, ["fetch"]);
  pending.promises(Response.prototype, ["arrayBuffer", "blob", "bytes", "json", "text"]);
  wrap(XMLHttpRequest.prototype, ["send"], (call, request) => {
    call();
    if (request.readyState !== XMLHttpRequest.DONE) {
      request.addEventListener("loadend", pending.begin(), { once: true });
    }
  });
  seedChance();
}
