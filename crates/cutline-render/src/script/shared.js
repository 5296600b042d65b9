// What pages and workers have in common. The files of this folder are joined inside one function,
// so a page sees none of their names.

/** What the renderer and its scripts mark their own messages with. */
const MARK = "cutline:wait";

/**
 * Puts `around` in the place of each named method that `owner` has.
 *
 * @param {any} owner
 * @param {string[]} names
 * @param {(call: () => any, self: any, args: any[]) => any} around
 */
function wrap(owner, names, around) {
  const { apply } = Reflect;
  for (const name of names) {
    if (typeof owner?.[name] !== "function") continue;
    owner[name] = new Proxy(owner[name], {
      apply: (method, self, args) => around(() => apply(method, self, args), self, args),
    });
  }
}

/**
 * Puts `around` in the place of a global constructor.
 *
 * @param {string} name
 * @param {(build: (args: any[]) => any, args: any[]) => object} around
 */
function wrapConstructor(name, around) {
  const scope = /** @type {any} */ (globalThis);
  const { construct } = Reflect;
  if (!scope[name]) return;
  scope[name] = new Proxy(scope[name], {
    construct: (native, args, target) => around((given) => construct(native, given, target), args),
  });
  scope[name].prototype.constructor = scope[name];
}

/** Makes every source of random numbers give the same sequence in each render. */
function seedChance() {
  let state = 0x2545f491;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
  wrap(Math, ["random"], () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53);
  wrap(Crypto.prototype, ["getRandomValues"], (call) => {
    const array = call();
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let at = 0; at < bytes.length; at++) bytes[at] = next() >>> 24;
    return array;
  });
  wrap(Crypto.prototype, ["randomUUID"], () =>
    "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (digit) =>
      (digit === "x" ? next() >>> 28 : 8 + (next() >>> 30)).toString(16),
    ),
  );
}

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
    this.watchWorkers();
  }

  /** Follows each message to a worker with a mark, which the worker returns once it is idle. */
  watchWorkers() {
    if (!globalThis.Worker) return;
    const post = Worker.prototype.postMessage;
    /** @type {WeakMap<Worker, (() => void)[]>} */
    const unanswered = new WeakMap();
    /** @param {Worker} worker */
    const ask = (worker) => {
      unanswered.get(worker)?.push(this.begin());
      if (unanswered.has(worker)) post.call(worker, MARK);
    };
    /** @param {Worker} worker */
    const forget = (worker) => {
      for (const end of unanswered.get(worker) ?? []) end();
      unanswered.delete(worker);
    };
    wrapConstructor("Worker", (build, args) => {
      const worker = /** @type {Worker} */ (build(args));
      unanswered.set(worker, []);
      worker.addEventListener("message", (event) => {
        if (event.data === MARK) unanswered.get(worker)?.shift()?.();
        else if (event.data === `${MARK}:closed`) forget(worker);
        else return;
        event.stopImmediatePropagation();
      });
      // A plain event means that the script did not load; an `ErrorEvent`, that it threw.
      worker.addEventListener("error", (event) => event instanceof ErrorEvent || forget(worker));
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
}
