/** Go's runtime support, from wasm_exec.js. */
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** What the loader hands to the viewer. */
interface Window {
  terrellaEarly: Map<string, Promise<Response> | WebSocket>;
  terrellaMemory: WebAssembly.Memory;
}
