package app

import (
	"slices"
	"time"

	"github.com/terrella-viewer/terrella/lod"
)

const (
	// longestPace is the most time between two frames that carry the loading.
	longestPace = 50 * time.Millisecond
	// stallTime is how long work waits for such a frame, which a browser may stop giving without a word.
	stallTime = 250 * time.Millisecond
)

// Paced reports whether frames follow one another so quickly that they carry the loading. A task for each reply and
// timer would then cost more than the work in it. It is worth that while the screen lacks ground.
func (v *Viewer) Paced() bool {
	return v.frames.quick && v.FrameComing() && !slices.ContainsFunc(v.Started(), func(p *Pane) bool {
		return !p.Engine.Arrived() || p.Engine.Progress() < lod.Supplied
	})
}

// Wake brings everything up to date in the next task, or while Paced in the next frame.
func (v *Viewer) Wake() { v.wakeWithin(0) }

func (v *Viewer) wakeWithin(delay time.Duration) {
	if v.Paced() {
		delay = max(delay, stallTime)
	}
	v.work.alarm.Within(delay)
}

// sliceAfterFrame sends what the frame has asked for. While Paced, it also works for what drawing has left of a slice.
func (v *Viewer) sliceAfterFrame() {
	var length time.Duration
	if v.Paced() {
		length = max(sliceTime-v.since(v.frames.began), 0)
	}
	v.work.endingFrame = true
	v.slice(length)
	v.work.endingFrame = false
}
