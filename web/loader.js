// Downloads and starts the viewer, and meanwhile opens the connections that it will need first.

const { build, viewerBytes } = document.documentElement.dataset;
const progress = /** @type {HTMLProgressElement} */ (document.getElementById('progress'));

/** @param {string} message */
function fail(message) {
  progress.hidden = true;
  /** @type {HTMLElement} */ (document.getElementById('curtain')).hidden = false;
  /** @type {HTMLElement} */ (document.getElementById('failure')).textContent = message;
}

/**
 * Starts the viewer's first requests. It takes them over by path; internal/wire spells the same ones.
 * @returns {Map<string, Promise<Response> | WebSocket>}
 */
function connectEarly() {
  const early = new Map();
  if (document.hidden) return early;
  const link = new URLSearchParams(location.hash.slice(1));
  const channel = encodeURIComponent(link.get('channel') ?? '');

  const catalogPath = `api/channel?name=${channel}`;
  const catalog = fetch(catalogPath, { cache: 'no-cache' });
  early.set(catalogPath, catalog);
  // A failure here is left for the viewer, which meets it again and can explain it.
  catalog.then((response) => response.clone().json()).then(({ planets }) => {
    const planet = link.get('planet') ?? Object.keys(planets).sort()[0];
    if (planets[planet] && !link.has('v') && !localStorage.getItem('terrella.remembers')) {
      const floorPath = `api/planets/${planet}/versions/${planets[planet]}/floor`;
      const floor = fetch(floorPath);
      floor.catch(() => {});
      early.set(floorPath, floor);
    }
  }).catch(() => {});

  const socketPath = `api/socket?protocol=__PROTOCOL__&channel=${channel}`;
  try {
    early.set(socketPath, new WebSocket(new URL(socketPath, document.baseURI).href.replace('http', 'ws')));
  } catch {
    // Where sockets are forbidden, the viewer uses HTTP.
  }
  return early;
}

/**
 * Moves the loading bar as a copy of the download is read.
 * @param {Response} response
 */
async function showProgress(response) {
  const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
  for (let received = 0, part = await reader.read(); !part.done; part = await reader.read()) {
    received += part.value.length;
    progress.value = (0.9 * received) / Number(viewerBytes);
  }
}

async function start() {
  if (!('WebAssembly' in window) || !('WebGL2RenderingContext' in window)) {
    fail('Terrella needs WebGL2 and WebAssembly, and this browser lacks one of them.');
    return;
  }
  window.terrellaEarly = connectEarly();
  const go = new Go();
  let program;
  try {
    const response = await fetch(`assets/${build}/viewer.wasm`);
    showProgress(response.clone()).catch(() => {});
    program = await WebAssembly.instantiateStreaming(response, go.importObject);
  } catch (error) {
    fail(`The viewer could not be loaded from the server. Check the connection, then reload. (${error})`);
    return;
  }
  window.terrellaMemory = /** @type {WebAssembly.Memory} */ (program.instance.exports.mem);
  // Only secure pages have service workers. Without one, a link needs the server to open.
  navigator.serviceWorker?.register('sw.js').catch(() => {});
  await go.run(program.instance);
  if (!document.getElementById('failure')?.textContent) fail('The viewer has stopped. Reload to carry on from the same view.');
}

start();
