// Work that the clock must wait for.

/** Counts work that goes on outside this thread, which virtual time would not wait for. */
class Pending {
  count = 0;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  /** Counts one piece of work, until the function that it returns is first called. */
  begin() {
    let open = true;
    this.count++;
    this.changed();
    return () => {
      if (!open) return;
      open = false;
      this.count--;
      this.changed();
    };
  }

  /**
   * Counts each call of methods that return a promise.
   *
   * @param {any} owner
   * @param {string[]} names
   */
  promises(owner, names) {
    wrap(owner, names, (call) => call().finally(this.begin()));
  }

  /**
   * Counts each call of methods until one of `ends` fires on their result, or else on their object.
   *
   * @param {any} owner
   * @param {string[]} names
   * @param {string[]} ends
   */
  events(owner, names, ends) {
    wrap(owner, names, (call, self) => {
      const result = call();
      const end = this.begin();
      for (const type of ends) (result ?? self).addEventListener(type, end, { once: true });
      return result;
    });
  }

  /** Counts the work of storage, cryptography, files, compilers and workers. */
  watchPlatform() {
    const scope = /** @type {any} */ (globalThis);
    /** @param {string} methods */
    const list = (methods) => methods.split(" ");
    this.events(IDBFactory.prototype, list("open deleteDatabase"), list("success error blocked"));
    this.events(IDBDatabase.prototype, ["transaction"], list("complete abort"));
    const reads = list("readAsText readAsDataURL readAsArrayBuffer readAsBinaryString");
    this.events(FileReader.prototype, reads, ["loadend"]);
    this.promises(scope, ["createImageBitmap"]);
    this.promises(scope.WebAssembly, list("compile compileStreaming instantiate instantiateStreaming"));
    for (const [name, methods] of Object.entries({
      Blob: "arrayBuffer bytes text",
      Cache: "add addAll delete keys match matchAll put",
      CacheStorage: "delete has keys match open",
      CookieStore: "delete get getAll set",
      IDBFactory: "databases",
      Permissions: "query",
      StorageManager: "estimate getDirectory persist persisted",
      SubtleCrypto:
        "decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign " +
        "unwrapKey verify wrapKey",
    })) {
      this.promises(scope[name]?.prototype, list(methods));
    }
    watchWorkers(this);
  }
}

/**
 * Follows each message to a worker with a mark, which the worker returns once it is idle.
 *
 * A worker's own marks are `{ [MARK]: news }`: "ready", "idle", "closed", or the delay of a timer.
 *
 * @param {Pending} pending
 */
function watchWorkers(pending) {
  if (!globalThis.Worker) return;
  const post = Worker.prototype.postMessage;
  const later = setTimeout.bind(globalThis);
  /** @type {WeakMap<Worker, (() => void)[]>} */
  const unanswered = new WeakMap();
  /** @param {Worker} worker */
  const ask = (worker) => {
    unanswered.get(worker)?.push(pending.begin());
    if (unanswered.has(worker)) post.call(worker, MARK);
  };
  /** @param {Worker} worker */
  const forget = (worker) => {
    for (const end of unanswered.get(worker) ?? []) end();
    unanswered.delete(worker);
  };
  wrapConstructor("Worker", (build, args) => {
    const worker = /** @type {Worker} */ (build(args));
    let ready = false;
    unanswered.set(worker, []);
    worker.addEventListener("message", (event) => {
      const news = event.data?.[MARK];
      if (news === undefined) return;
      event.stopImmediatePropagation();
      if (news === "ready") ready = true;
      else if (news === "idle") unanswered.get(worker)?.shift()?.();
      else if (news === "closed") forget(worker);
      else later(ask, news, worker);
    });
    // An error before that means that its script did not load, or did not parse.
    worker.addEventListener("error", () => whenIdle(() => ready || forget(worker)));
    ask(worker);
    return worker;
  });
  wrap(Worker.prototype, ["postMessage"], (call, worker) => {
    call();
    ask(worker);
  });
  wrap(Worker.prototype, ["terminate"], (call, worker) => {
    call();
    forget(worker);
  });
}
