// Downloads and starts the viewer, and meanwhile makes the requests that it will need first.
// The server puts this into the page's head, after wasm_exec.js.

import { Bridge } from './bridge.js';
import { dialEarly, fetchFloorEarly, wakeStorage } from './early.js';
import { unpackProgram } from './unpack.js';

(() => {
  // Copying the viewer for offline use waits this many milliseconds, so as not to slow the first view.
  const OFFLINE_COPY_DELAY = 3000;
  // Each step of the loading bar repaints the page, which a slow device feels.
  const PROGRESS_INTERVAL = 300;
  // A download that gets this share done within one such step needs no bar, which would only slow it.
  const QUICK_SHARE = 0.15;

  // A token that the server has not seen yet is offered again after this many milliseconds.
  const TOKEN_RETRY = 1000;
  const TOKEN_KEY = 'terrella.token';

  const { viewer = '', viewerBytes } = document.documentElement.dataset;
  const isStatic = viewer.endsWith('.gz');
  const parsed = new Promise((resolve) => document.addEventListener('DOMContentLoaded', resolve));

  /** @param {string} id */
  const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

  /** @param {number} milliseconds */
  const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

  /**
   * Takes a token out of the address, where whoever is sent that would get it. The server does the same, but this page
   * may have come from the service worker, and a token after the # never reaches the server.
   * @returns {string | null}
   */
  function takeToken() {
    const address = new URL(location.href);
    const [typed, value] = /[#&?;]token=([^&;]*)/i.exec(address.hash) ?? [];
    const token = typed ? new URLSearchParams(`token=${value}`).get('token') : address.searchParams.get('token');
    if (token === null) return null;
    if (typed) address.hash = address.hash.replace(typed, '').replace(/^#?&/, '');
    address.searchParams.delete('token');
    history.replaceState(null, '', address);
    return token;
  }

  /**
   * Keeps a token for this tab across a reload, or forgets it when given null.
   * @param {string | null} [token] Left out, nothing changes.
   */
  function keptToken(token) {
    try {
      if (token === null) sessionStorage.removeItem(TOKEN_KEY);
      if (token) sessionStorage.setItem(TOKEN_KEY, token);
      return sessionStorage.getItem(TOKEN_KEY);
    } catch {
      return null; // storage is forbidden
    }
  }

  /** Trades a token for the server's cookie, however long the server is away. */
  async function redeemToken() {
    const token = takeToken() ?? keptToken();
    if (!token) return;
    keptToken(token);
    for (;;) {
      const response = await fetch('token', { method: 'POST', body: token }).catch(() => null);
      if (response && response.status !== 429 && response.status < 500) {
        keptToken(null);
        if (response.status === 401) location.reload(); // the server's page then asks for the right one
        return;
      }
      await sleep(TOKEN_RETRY);
    }
  }

  /** @param {string} message */
  async function fail(message) {
    await parsed;
    element('progress').hidden = true;
    element('curtain').hidden = false;
    element('failure').textContent = message;
  }

  /**
   * Shows the planet on the loading screen, long before the viewer can. A host without the picture loses nothing else.
   * @param {string} picture Its path.
   * @param {string} [title]
   */
  async function showPoster(picture, title) {
    await parsed;
    if (title) element('curtain-title').textContent = title;
    const poster = /** @type {HTMLImageElement} */ (element('poster'));
    poster.addEventListener('load', () => poster.removeAttribute('hidden'));
    poster.src = picture;
  }

  /** Starts the viewer's first requests. */
  function connectEarly() {
    /** @type {TerrellaLoader['early']} */
    const early = new Map();
    if (document.hidden) return early;
    const link = new URLSearchParams(location.hash.slice(1));
    const channel = link.get('channel') ?? '';

    const catalogPath = `api/channel?name=${encodeURIComponent(channel)}`;
    const answer = fetch(catalogPath, { cache: 'no-cache' });
    early.set(catalogPath, answer);
    answer.then((response) => response.clone().json()).then((catalog) => {
      const { planets, manifests } = catalog;
      const planet = link.get('planet') ?? Object.keys(planets).sort()[0];
      if (planets[planet]) showPoster(`api/planets/${planet}/versions/${planets[planet]}/picture.jpg`, manifests[planet].title);
      if (!link.has('v') && !localStorage.getItem('terrella.remembers')) fetchFloorEarly(early, document.baseURI, catalog, planet);
    }).catch(() => {});
    if (!isStatic) dialEarly(early, document.baseURI, channel);
    wakeStorage();
    return early;
  }

  /** Returns the program's bytes. It waits for as long as the server says that it is busy. */
  async function download() {
    let response = await fetch(viewer);
    while (!response.ok && response.headers.has('Retry-After')) {
      await parsed;
      element('curtain-notice').textContent = `Waiting for the server, which is ${(await response.text()).slice(0, 200)}`;
      const seconds = (Number(response.headers.get('Retry-After')) || 1) * (1 + Math.random());
      await sleep(seconds * 1000);
      response = await fetch(viewer);
    }
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    return unpackProgram(response);
  }

  /**
   * Moves the loading bar as a copy of the download is read.
   * @param {Response} response
   */
  async function showProgress(response) {
    const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
    await parsed;
    const progress = /** @type {HTMLProgressElement} */ (element('progress'));
    let received = 0;
    let shownAt = performance.now();
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      received += part.value.length / Number(viewerBytes);
      if (performance.now() - shownAt > PROGRESS_INTERVAL) {
        shownAt = performance.now();
        progress.value = 0.9 * received;
      } else if (progress.value === 0 && received > QUICK_SHARE) {
        await reader.cancel();
      }
    }
  }

  /**
   * Ebitengine asks for a frame at every refresh, even at rest, with the requestAnimationFrame that it finds as it
   * starts. It is given one that only keeps the callback, for the viewer to call when there is input or a new HUD.
   * @param {Go} go
   * @param {WebAssembly.WebAssemblyInstantiatedSource} program
   * @param {TerrellaLoader['early']} early
   */
  function run(go, { module, instance }, early) {
    const real = window.requestAnimationFrame;
    /** @type {TerrellaLoader} */
    const loader = {
      early, program: module, memory: /** @type {WebAssembly.Memory} */ (instance.exports.mem),
      bridge: new Bridge(), requestFrame: real.bind(window), ebitengineFrame: null,
    };
    // Go can be handed a value only through a global. Its main has taken this one by the time that run returns.
    window.terrellaLoader = loader;
    window.requestAnimationFrame = (callback) => {
      loader.ebitengineFrame = callback;
      return 0;
    };
    const running = go.run(instance);
    window.requestAnimationFrame = real;
    delete window.terrellaLoader;
    return running;
  }

  async function start() {
    if (!('WebAssembly' in window) || !('WebGL2RenderingContext' in window)) {
      fail('Terrella needs WebGL2 and WebAssembly, and this browser lacks one of them.');
      return;
    }
    const early = connectEarly();
    const go = new Go();
    let program;
    try {
      const response = await download();
      showProgress(response.clone()).catch(() => {});
      program = await WebAssembly.instantiateStreaming(response, go.importObject);
    } catch (error) {
      fail(`The viewer could not be loaded from the server. Check the connection, then reload. (${error})`);
      return;
    }
    await parsed;
    element('curtain-notice').textContent = '';
    // Only secure pages have service workers. Without one, a link needs the server to open.
    setTimeout(() => navigator.serviceWorker?.register('sw.js').catch(() => {}), OFFLINE_COPY_DELAY);
    await run(go, program, early);
    if (!element('failure').textContent) fail('The viewer has stopped. Reload to carry on from the same view.');
  }

  redeemToken();
  window.addEventListener('hashchange', redeemToken, true); // before the viewer reads the link
  start();
})();
