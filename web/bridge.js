/**
 * Stands between a page and the Go functions of one viewer. Those can neither throw nor survive a listener that does,
 * and whoever holds one of them holds all the viewer's memory.
 */
export class Bridge {
  /**
   * The viewer sets these as it starts, and null as it closes. One that returns an Error means to throw it.
   * @type {Record<string, (...args: unknown[]) => unknown> | null}
   */
  calls = null;

  /**
   * Returns a function for the page, which gives null once the viewer has closed.
   * @param {string} name
   * @param {...unknown} bound The first arguments.
   */
  expose(name, ...bound) {
    return (/** @type {unknown[]} */ ...given) => {
      const result = this.calls?.[name](...bound, ...given) ?? null;
      if (result instanceof Error) throw result;
      return result;
    };
  }

  /**
   * Returns a function that gives a promise, which rejects once the viewer has closed.
   * @param {string} name
   */
  exposeAsync(name) {
    const call = this.expose(name);
    return async (/** @type {unknown[]} */ ...given) => {
      if (!this.calls) throw new Error('The viewer was closed.');
      return call(...given);
    };
  }

  /**
   * Returns a function that sets a property to some pixels. Go would allocate their text at every frame.
   * @param {{setProperty(property: string, value: string): void}} style
   * @param {string} property
   */
  pixelSetter(style, property) {
    return (/** @type {number[]} */ ...lengths) => style.setProperty(property, lengths.map((length) => `${length.toFixed(2)}px`).join(' '));
  }

  /**
   * Calls a listener when Go has returned, which is still before the browser paints.
   * @param {{listener: ((event: unknown) => void) | null}} subscription
   * @param {unknown} event
   */
  deliver(subscription, event) {
    queueMicrotask(() => {
      const { listener } = subscription;
      if (this.calls) listener?.(event);
    });
  }
}
