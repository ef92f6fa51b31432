package app

import (
	"time"

	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/lod"
)

const (
	// sliceTime is how long one task decodes and builds, and storageTime how much of it storage results may take.
	sliceTime   = 4 * time.Millisecond
	storageTime = 2 * time.Millisecond
	// uploadBytes may go to the GPU in each FrameTime, whether or not a frame is drawn.
	uploadBytes = 1536 << 10
)

// work is the loading that runs between frames, in slices that do not wait for them.
type work struct {
	alarm      Alarm
	dispatcher meshing.Dispatcher
	// stopWorker is nil until a worker has been asked for.
	stopWorker func()
	// uploadedBefore is Chunks.UploadedBytes at uploadsSince.
	uploadedBefore int
	uploadsSince   time.Duration
	// endingFrame is set during the slice in a frame's own task.
	endingFrame bool
}

func (w *work) stop() {
	w.alarm.Stop()
	if w.stopWorker != nil {
		w.stopWorker()
	}
}

// slice brings everything up to date, and decodes and builds for a while.
func (v *Viewer) slice(length time.Duration) {
	if v.closed {
		return
	}
	start := v.Now()
	v.frames.quick = v.frames.quick && start-v.frames.began < stallTime
	v.Line.shaper.Deliver()
	for v.storage.Collect() {
		if v.since(start) > storageTime {
			v.work.alarm.Soon()
			break
		}
	}
	if !v.Stopped() {
		v.load(start, length)
	}
	if catalog := v.First().Client.Catalog(); catalog != nil && v.local == nil {
		v.served = catalog
	}
	if v.First().Engine != nil && !v.Stopped() {
		v.followGround()
	}
	v.followNotices()
	v.logChanges()
	v.leaveUnknownChannel()
	v.tell(Stepped)
	v.answerQuestions()
	if next := v.Line.Look(); next != lod.Never {
		v.wakeWithin(next - v.Now())
	}
}

func (v *Viewer) load(start, length time.Duration) {
	w, chunks := &v.work, v.graphics.chunks
	if chunks != nil && start-w.uploadsSince >= FrameTime {
		w.uploadedBefore, w.uploadsSince = chunks.UploadedBytes(), start
	}
	limit := w.uploadedBefore + uploadBytes
	if chunks != nil && w.endingFrame {
		// With one chunk more they still wait for the next frame, so that no upload follows this one's draws.
		limit = min(limit, chunks.UploadedBytes()+meshing.MostQueued/2)
	}
	overBudget := func() bool { return v.graphics.chunks != nil && v.graphics.chunks.UploadedBytes() >= limit }
	if overBudget() {
		v.wakeWithin(w.uploadsSince + FrameTime - start)
		return
	}
	w.dispatcher.Helping = v.First().Engine != nil && !v.First().Engine.Arrived()
	defer w.dispatcher.Flush()
	for i, p := range v.panes {
		deadline := start + length*time.Duration(i+1)/time.Duration(len(v.panes))
		next := p.Client.Step(func() bool { return v.Now() < deadline && !overBudget() })
		switch {
		case next <= start:
			w.alarm.Soon()
		case next == lod.Never:
		case length > 0 || !v.frames.refresh.Requested(): // from one frame to the next, a timer would only add a task
			v.wakeWithin(next - v.Now())
		}
	}
}

// followGround acts on what has just loaded.
func (v *Viewer) followGround() {
	if v.First().Engine.Arrived() {
		v.startWorker()
		v.graphics.screen.CompileSpareShaders()
	}
	v.followLayers()
	v.followLook()
	v.followComparison()
	v.followRadius()
	for _, p := range v.ownCameras() {
		before := p.Rig.Camera
		p.Rig.StayAboveGround()
		if p.Rig.Camera != before {
			v.Moved()
		}
	}
	for _, p := range v.Started() {
		if p.Engine.NeedsFrame() {
			v.RequestFrame()
		}
	}
	v.followGauge()
	v.checkAltitude()
}

// startWorker is put off until the first view has arrived, which on two cores it would only hold up.
func (v *Viewer) startWorker() {
	if v.work.stopWorker != nil || v.StartWorker == nil {
		return
	}
	resume := func() {
		if v.pool != nil {
			v.pool.Resume()
		}
	}
	v.work.stopWorker = v.StartWorker(&v.work.dispatcher, func() {
		resume()
		if v.Paced() {
			v.Wake()
		} else {
			v.slice(sliceTime)
		}
	}, func() {
		v.Log("no worker is to be had, so the page builds all chunks itself")
		resume()
		v.Wake()
	})
}
