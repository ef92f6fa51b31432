// The viewer's first requests, made while its program downloads. It takes them over by path, and internal/wire spells
// the same ones. A failure here is left for the viewer, which meets it again and can explain it.

/**
 * Asks for the coarsest ground of a planet.
 * @param {TerrellaLoader['early']} early
 * @param {string} folder The address of the server or site.
 * @param {{planets: Record<string, string>, bundled?: boolean}} catalog
 * @param {string} planet
 * @param {RequestInit} [init]
 */
export function fetchFloorEarly(early, folder, { planets, bundled }, planet, init) {
  if (!planets[planet]) return;
  for (const part of bundled ? ['floor', 'index'] : ['floor']) {
    const path = `api/planets/${planet}/versions/${planets[planet]}/${part}`;
    const response = fetch(new URL(path, folder), init);
    response.catch(() => {});
    early.set(path, response);
  }
}

/**
 * Opens the socket for tiles.
 * @param {TerrellaLoader['early']} early
 * @param {string} folder
 * @param {string} channel
 * @param {string} [token]
 */
export function dialEarly(early, folder, channel, token) {
  const path = `api/socket?protocol=__PROTOCOL__&channel=${encodeURIComponent(channel)}`;
  const address = new URL(path, folder);
  if (token) address.searchParams.set('token', token);
  try {
    early.set(path, new WebSocket(address.href.replace('http', 'ws')));
  } catch {
    // The viewer does without sockets where they are forbidden.
  }
}

/** Starts the browser's storage, which takes a while. */
export function wakeStorage() {
  try {
    indexedDB.databases().catch(() => {});
  } catch {
    // The viewer does without it where it is forbidden.
  }
}
