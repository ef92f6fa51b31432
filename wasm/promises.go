//go:build js && wasm

package main

import (
	"slices"

	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// promises are the questions that wait for the ground.
type promises struct {
	settling []*settling
	heights  []*heightQuestion
}

type settling struct {
	question uint64
	resolve  func(any)
	reject   func(string)
}

type heightQuestion struct {
	point  healpix.Point
	probe  *lod.Probe
	answer func(height float64)
	reject func(string)
}

func (v *viewer) askHeight(p healpix.Point, answer func(float64), reject func(string)) {
	v.heights = append(v.heights, &heightQuestion{point: p, answer: answer, reject: reject})
	v.alarm.Soon()
}

// askAgain puts the open questions to a new client.
func (v *viewer) askAgain() {
	for _, s := range v.settling {
		s.question = v.client.Confirm()
	}
}

func (v *viewer) dropHeights(reason string) {
	for _, h := range v.heights {
		if h.probe != nil {
			h.probe.Close()
		}
		h.reject(reason)
	}
	v.heights = nil
}

func (v *viewer) keepPromises() {
	if failure := v.failure(); failure != "" {
		for _, s := range v.settling {
			s.reject(failure)
		}
		v.settling = nil
		v.dropHeights(failure)
	}
	if v.engine == nil {
		return
	}
	v.heights = slices.DeleteFunc(v.heights, func(h *heightQuestion) bool {
		if h.probe == nil {
			h.probe = v.engine.Probe(h.point)
			v.alarm.Soon()
		}
		height, known := h.probe.Height()
		if known = known && v.client.Current(0); known {
			h.probe.Close()
			h.answer(height)
		}
		return known
	})
	if len(v.settling) == 0 || v.redraw || v.coasting || v.rig.Flying() || v.contextLost || v.loadingColorMap || v.reloading || !v.engine.Settled() {
		return
	}
	// A fragment that was just set has not been read yet.
	if location().Get("hash").String() != v.written {
		return
	}
	v.settling = slices.DeleteFunc(v.settling, func(s *settling) bool {
		current := v.client.Current(s.question)
		if current {
			// Whoever waits may close the tab next, or read its address.
			for v.cache.Flush() {
			}
			v.writeAddress(false)
			s.resolve(nil)
		}
		return current
	})
}
