import { dialEarly, fetchFloorEarly } from '../early.js';

/** @import { MountOptions } from './terrella.js' */

const PROTOCOL = Number('__PROTOCOL__');
// A source that says nothing for this many milliseconds counts as unreachable.
const SOURCE_PATIENCE = 30000;

/**
 * Fetches, and throws the cause of a failure, which a browser tells only its console.
 * @param {string} what Names the thing, as in "its source https://example.com/".
 * @param {URL} address
 * @param {RequestInit} init
 */
export async function fetchOrExplain(what, address, init) {
  let directive = '';
  const noteViolation = (/** @type {SecurityPolicyViolationEvent} */ event) => {
    if (event.disposition === 'enforce' && event.blockedURI.startsWith(address.origin)) directive = event.effectiveDirective;
  };
  document.addEventListener('securitypolicyviolation', noteViolation);
  try {
    return await fetch(address, init);
  } catch (cause) {
    if (init.signal?.aborted) throw cause;
    // A request that may not be read needs no CORS, so this one succeeds if the host is there.
    const answers = await fetch(address, { mode: 'no-cors', method: 'HEAD', cache: 'no-store', signal: init.signal }).then(() => true, () => false);
    await new Promise((resolve) => setTimeout(resolve)); // a violation is reported in a task of its own
    let reason = 'it does not answer. Check the address and the connection';
    if (directive) {
      reason = `this page's Content-Security-Policy blocks it. Add ${address.origin} to ${directive}`;
    } else if (answers && address.origin !== self.origin) {
      reason = `it sends no CORS header for this page. Start the server with --allow-origin ${self.origin}, or have the host send Access-Control-Allow-Origin`;
    } else if (location.protocol === 'https:' && address.protocol === 'http:') {
      reason = 'it does not answer, or the browser blocks http:// as mixed content in an https:// page';
    }
    throw new Error(`Terrella cannot read ${what}: ${reason}.`, { cause });
  } finally {
    document.removeEventListener('securitypolicyviolation', noteViolation);
  }
}

/**
 * Reads the source's channel while the program downloads, and throws if it cannot show what the options ask for.
 * @param {string} folder
 * @param {MountOptions} options
 * @param {AbortSignal} signal
 * @returns {Promise<{early: TerrellaLoader['early'], isStatic: boolean}>}
 */
export async function openSource(folder, { token, channel, planet, version, link }, signal) {
  const what = `its source ${folder}`;
  const path = `api/channel?name=${encodeURIComponent(channel?.toLowerCase() ?? '')}`; // as internal/wire spells it
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  let timer = 0;
  /** @type {Promise<never>} */
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`Terrella cannot read ${what}: it does not answer.`)), SOURCE_PATIENCE);
  });
  const response = await Promise.race([fetchOrExplain(what, new URL(path, folder), { cache: 'no-cache', headers, signal }), late])
    .finally(() => clearTimeout(timer));
  /** @type {TerrellaLoader['early']} */
  const early = new Map([[path, Promise.resolve(response)]]);
  if (!response.ok && response.headers.has('Retry-After')) return { early, isStatic: false }; // the viewer waits for a busy server

  const text = await response.clone().text();
  if (response.status === 401) throw new Error(`Terrella cannot read ${what}: ${token ? 'the option token is wrong' : 'it needs the option token'}.`);
  const catalog = response.ok ? parseCatalog(text) : null;
  if (!catalog) {
    const said = !response.ok && response.headers.get('Content-Type')?.startsWith('text/plain') ? ` (${text.trim().slice(0, 200)})` : '';
    throw new Error(`Terrella found no ${channel ? `channel ${channel}` : 'planets'} at ${what}: api/channel answers with status ` +
      `${response.status}${said}, and no channel. A source is the address of a Terrella server or site.`);
  }
  if (catalog.protocol !== PROTOCOL) {
    throw new Error(`Terrella cannot read ${what}: it speaks protocol ${catalog.protocol}, and this library ${PROTOCOL}. Use the two from one release.`);
  }
  if (channel && catalog.static && catalog.name !== channel.toLowerCase()) {
    throw new Error(`Terrella found no channel ${channel} at ${what}, only ${catalog.name}.`);
  }
  const planets = Object.keys(catalog.planets ?? {});
  if (planet && !version && !planets.includes(planet.toLowerCase())) {
    throw new Error(`Terrella found no planet ${planet} at ${what}, ${planets.length ? `only ${planets.join(', ')}` : 'and no other'}.`);
  }
  const linked = new URLSearchParams(link?.replace(/^[^#]*#/, ''));
  if (!linked.has('channel') && !document.hidden) {
    const shown = planet?.toLowerCase() ?? linked.get('planet') ?? planets.sort()[0];
    if (!version && !linked.has('v')) fetchFloorEarly(early, folder, catalog, shown, { headers, signal });
    if (!catalog.static) dialEarly(early, folder, channel?.toLowerCase() ?? '', token);
    signal.addEventListener('abort', () => early.forEach((untaken) => untaken instanceof WebSocket && untaken.close()));
  }
  return { early, isStatic: Boolean(catalog.static) };
}

/**
 * @param {string} text
 * @returns {{protocol: number, name: string, static?: boolean, bundled?: boolean, planets: Record<string, string>} | null}
 */
function parseCatalog(text) {
  try {
    const catalog = JSON.parse(text);
    return catalog.protocol ? catalog : null;
  } catch {
    return null;
  }
}
