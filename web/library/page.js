// The script of embed/, which mounts the library over the whole window and follows the link. The page holds both, which
// saves a round trip.
import { mountWith } from './mount.js';

try {
  const token = new URLSearchParams(location.search).get('token')?.replaceAll(' ', '+');
  const ownProgram = () => new URL(`../__LIBRARY__${token ? `?token=${encodeURIComponent(token)}` : ''}`, document.baseURI);
  const link = location.hash;
  const viewer = await mountWith(ownProgram, document.body, { source: '../', token, link });
  if (location.hash !== link) viewer.open(location.hash);
  addEventListener('hashchange', () => viewer.open(location.hash));
  Object.assign(window, { terrella: viewer });
} catch (error) {
  /** @type {HTMLElement} */ (document.getElementById('failure')).textContent = /** @type {Error} */ (error).message;
  addEventListener('hashchange', () => location.reload());
}
