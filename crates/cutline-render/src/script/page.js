// Runs in each document before its own scripts.

/** How far past the window, in pixels, an `IntersectionObserver` sees. */
const LAZY_REACH = 50000;
/** The most real frames that a document waits for. */
const MAX_FRAMES = 30;
/** The most naps that a document takes while it waits for work outside its thread. */
const MAX_NAPS = 600;
/** Milliseconds of page time between looks at whether observers need a frame. */
const HEARTBEAT_MS = 100;
/** Readings of a clock that stands still, after which it moves by a millisecond. */
const READINGS_PER_MS = 1000;

const tasks = /** @type {any} */ (globalThis).scheduler;

/**
 * Runs `task` once no other is ready, with no page time passing.
 *
 * @param {() => void} task
 * @returns {Promise<void>}
 */
function whenIdle(task) {
  return tasks.postTask(task, { priority: "background" });
}

/**
 * Calls into the page as the browser does: what it throws is reported, and stops nothing else.
 *
 * @param {() => void} callback
 */
function guarded(callback) {
  try {
    callback();
  } catch (error) {
    reportError(error);
  }
}

/** @param {boolean} virtualTime */
function startPage(virtualTime) {
  seedChance();
  wrap(globalThis.ServiceWorkerContainer?.prototype, ["register"], () =>
    Promise.reject(new Error("Rejected")),
  );
  extendObservers();
  if (!virtualTime) return;
  const pending = holdClock();
  pending.watchPlatform();
  frameObservers(pending);
  timeAnimationFrames();
  endBusyWaits();
}

/** Lets lazy loading see what lies below the window, with no scrolling. */
function extendObservers() {
  wrapConstructor("IntersectionObserver", (build, [callback, options]) => {
    const margin = `0px 0px ${LAZY_REACH}px 0px`;
    const { root, threshold } = options ?? {};
    return build([callback, { root, threshold, rootMargin: margin, scrollMargin: margin }]);
  });
}

/**
 * Keeps virtual time still while work is pending.
 *
 * The clock jumps only when no task is ready, so one is kept ready. So as not to spin, that task
 * naps in a dialog, which the renderer answers after a moment.
 */
function holdClock() {
  const nap = prompt.bind(globalThis);
  let naps = 0;
  let canNap = origin !== "null";
  let holding = false;
  const hold = () => {
    holding = pending.count > 0 && naps < MAX_NAPS;
    if (holding) whenIdle(wait);
  };
  const wait = () => {
    // A sandboxed frame has no dialogs, so it does spin.
    if (pending.count > 0 && canNap) canNap = nap(MARK) !== null;
    naps += canNap ? 1 : 0.01;
    hold();
  };
  const pending = new Pending(() => holding || hold());
  return pending;
}

/**
 * Tells observers their news at fixed points of page time.
 *
 * The browser works the news out in a real frame, and those come by the wall clock. So each
 * heartbeat after a change waits for a frame, and what frames find is kept back until then.
 *
 * @param {Pending} pending
 */
function frameObservers(pending) {
  const requestFrame = requestAnimationFrame.bind(globalThis);
  /** @type {Map<object, { callback: Function, news: Map<Element, object> }>} */
  const observers = new Map();
  // The browser draws no frames for another origin's frame that is out of sight.
  let frames = window === top || frameElement ? 0 : MAX_FRAMES;
  let stale = false;
  const changes = new MutationObserver(() => {
    stale = true;
    changes.disconnect();
  });

  for (const name of ["IntersectionObserver", "ResizeObserver"]) {
    wrapConstructor(name, (build, [callback, options]) => {
      const news = new Map();
      /** @param {{ target: Element }[]} entries */
      const keep = (entries) => entries.forEach((entry) => news.set(entry.target, entry));
      const observer = build([keep, options]);
      observers.set(observer, { callback, news });
      return observer;
    });
    const { prototype } = /** @type {any} */ (globalThis)[name];
    wrap(prototype, ["observe"], (call) => {
      call();
      stale = true;
    });
    wrap(prototype, ["unobserve"], (call, observer, [target]) => {
      call();
      observers.get(observer)?.news.delete(target);
    });
    wrap(prototype, ["disconnect"], (call, observer) => {
      call();
      observers.get(observer)?.news.clear();
    });
  }

  const tell = () => {
    changes.observe(document, { attributes: true, childList: true, subtree: true });
    for (const [observer, { callback, news }] of observers) {
      const entries = [...news.values()];
      news.clear();
      if (entries.length > 0) guarded(() => callback.call(observer, entries, observer));
    }
  };
  // The heartbeat also bounds the jump that the browser forces on a clock held for many tasks.
  setInterval(() => {
    if (observers.size === 0) return;
    if (!stale || frames >= MAX_FRAMES) return tell();
    stale = false;
    frames++;
    const end = pending.begin();
    requestFrame(() => whenIdle(tell).then(end));
  }, HEARTBEAT_MS);
}

/** Runs animation frames by the page's clock, as real ones come too seldom for it. */
function timeAnimationFrames() {
  const later = setTimeout.bind(globalThis);
  /** @type {Map<number, FrameRequestCallback>} */
  const callbacks = new Map();
  let lastId = 0;
  let due = false;
  const run = () => {
    due = false;
    const now = performance.now();
    const last = lastId;
    for (const [id, callback] of callbacks) {
      if (id > last) break;
      callbacks.delete(id);
      guarded(() => callback(now));
    }
  };
  wrap(globalThis, ["requestAnimationFrame", "webkitRequestAnimationFrame"], (_, __, [callback]) => {
    if (!due) later(run, 16);
    due = true;
    callbacks.set(++lastId, callback);
    return lastId;
  });
  wrap(globalThis, ["cancelAnimationFrame", "webkitCancelAnimationFrame"], (_, __, [id]) => {
    callbacks.delete(id);
  });
}

/** Moves the clock for a script that waits by reading it in a loop: no task ends, so it never would. */
function endBusyWaits() {
  const { now } = Date;
  let last = 0;
  let readings = 0;
  let lead = 0;
  const read = () => {
    const time = now();
    readings = time === last ? readings + 1 : 0;
    last = time;
    if (readings > 0 && readings % READINGS_PER_MS === 0) lead++;
    return time + lead;
  };
  wrap(Date, ["now"], read);
  wrap(Performance.prototype, ["now"], (call) => {
    read();
    return call() + lead;
  });
  wrapConstructor("Date", (build, args) => build(args.length > 0 ? args : [read()]));
}
