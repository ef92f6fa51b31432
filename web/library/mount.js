import { Bridge } from '../bridge.js';
import { wakeStorage } from '../early.js';
import { addFrame } from './frame.js';
import { checkArguments, linkKeys, sourceFolder } from './options.js';
import { checkBrowser, compileProgram, workerScript } from './program.js';
import { newRuntime } from './runtime.js';
import { openSource } from './source.js';

/** @import { MountOptions, Viewer } from './terrella.js' */
/** @import { Program } from './program.js' */

/**
 * What wasm/library is handed.
 * @typedef {TerrellaLoader & {
 *   frame: ReturnType<typeof addFrame>, source: string, token: string, isStatic: boolean, worker: string,
 *   link: string, keys: string[][], interactive: boolean, cooperative: boolean, remember: boolean,
 *   opened(): void, failed(reason: string): void, closed(): void, viewer?: Viewer,
 * }} LibraryLoader
 */

/**
 * Is mount, for a module that knows where its own program is.
 * @param {() => Program} ownProgram
 * @param {Element} element
 * @param {MountOptions} options
 * @returns {Promise<Viewer>}
 */
export async function mountWith(ownProgram, element, options) {
  if (typeof document === 'undefined') throw new Error("Terrella's mount needs a page, and cannot run on a server or in a worker.");
  checkArguments(element, options);
  const source = sourceFolder(options.source);
  checkBrowser();
  options.signal?.throwIfAborted();

  // Whichever way the viewer ends, this is aborted. A reason rejects the mount, if that is still under way.
  const life = new AbortController();
  options.signal?.addEventListener('abort', () => life.abort(options.signal?.reason), { signal: life.signal });
  /** @type {Promise<never>} */
  const ended = new Promise((_, reject) => life.signal.addEventListener('abort', () => reject(life.signal.reason), { once: true }));
  try {
    const program = options.program ? new URL(options.program, document.baseURI) : ownProgram();
    return await Promise.race([ended, startViewer(element, options, source, program, life)]);
  } catch (error) {
    ended.catch(() => {});
    life.abort(error);
    throw error;
  }
}

/**
 * @param {Element} element
 * @param {MountOptions} options
 * @param {string} source
 * @param {Program} program
 * @param {AbortController} life
 * @returns {Promise<Viewer>}
 */
async function startViewer(element, options, source, program, life) {
  const needs = /** @type {const} */ ([
    options.worker === false ? '' : workerScript(), openSource(source, options, life.signal), compileProgram(program),
  ]);
  if (options.remember ?? true) wakeStorage();
  const [worker, { early, isStatic }, module] = await Promise.all(needs);
  life.signal.throwIfAborted();
  const runtime = newRuntime();
  const instance = await WebAssembly.instantiate(module, runtime.imports);
  life.signal.throwIfAborted();

  return new Promise((resolve, reject) => {
    /** @type {LibraryLoader} */
    const loader = {
      early, program: module, memory: /** @type {WebAssembly.Memory} */ (instance.exports.mem), bridge: new Bridge(),
      requestFrame: requestAnimationFrame.bind(self), frame: addFrame(element), source, token: options.token ?? '', isStatic, worker,
      link: options.link ?? '', keys: linkKeys(options), interactive: options.interactive ?? true,
      cooperative: options.cooperativeGestures ?? false, remember: options.remember ?? true,
      opened: () => resolve(/** @type {Viewer} */ (loader.viewer)),
      failed: (reason) => reject(new Error(`Terrella cannot start. ${reason[0].toUpperCase()}${reason.slice(1)}`)),
      closed: () => life.abort('closed'), // an Error would hold the stack, and by that the program's memory
    };
    life.signal.addEventListener('abort', () => {
      loader.viewer?.destroy();
      loader.frame.root.remove();
      runtime.stop();
    }, { once: true });
    runtime.run(instance, loader).then(() => {
      loader.bridge.calls = null;
      life.abort(new Error("Terrella's program has stopped. The console says why."));
    }, reject);
  });
}
