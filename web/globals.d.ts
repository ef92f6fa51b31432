/** Go's runtime support, from wasm_exec.js. */
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** What the loader hands to the viewer. */
interface Window {
  terrellaEarly: Map<string, Promise<Response> | WebSocket>;
  /** The callback that runs Ebitengine's next frame, or null while it is busy. */
  terrellaEbitengine: FrameRequestCallback | null;
  terrellaRequestFrame: typeof requestAnimationFrame;
  terrellaProgram: WebAssembly.Module;
  terrellaMemory: WebAssembly.Memory;
}
