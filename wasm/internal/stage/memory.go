//go:build js && wasm

package stage

import (
	"runtime"
	"runtime/debug"
)

// garbagePercent is half of Go's own, since WebAssembly memory never shrinks from the heap's peak.
const garbagePercent = 50

// postponeCollection lets the heap reach 32 MiB before its first collection. The opening view keeps most of that anyway.
func postponeCollection() {
	debug.SetGCPercent(800)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, garbagePercent)
}

// limitMemory matters because WebAssembly memory never shrinks.
func (s *Stage) limitMemory() { debug.SetMemoryLimit(s.Viewer.Settings().HeapBytes()) }
