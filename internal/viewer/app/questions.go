package app

import (
	"errors"
	"slices"

	"github.com/terrella-viewer/terrella/internal/viewer/client"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// questions are those that wait for the ground.
type questions struct {
	settled []*settledQuestion
	heights []*heightQuestion
	walks   []*featureWalk
	// storeAll writes remembered ground in the next slice.
	storeAll bool
}

type settledQuestion struct {
	// asked has what each client was asked about its channel.
	asked  map[*client.Client]uint64
	answer func(error)
}

type heightQuestion struct {
	pane   *Pane
	point  healpix.Point
	probe  *lod.Probe
	answer func(height float64, err error)
}

// WhenSettled calls answer once the screen shows its final detail, in the channel's current version unless pinned or
// offline, or with the reason why nothing can be shown.
func (v *Viewer) WhenSettled(answer func(error)) {
	if v.closed {
		answer(errors.New(v.fatal))
		return
	}
	v.questions.settled = append(v.questions.settled, &settledQuestion{map[*client.Client]uint64{}, answer})
	v.Wake()
}

// AskHeight calls answer with the height of the finest data at a point.
func (v *Viewer) AskHeight(p *Pane, point healpix.Point, answer func(height float64, err error)) {
	if v.closed {
		answer(0, errors.New(v.fatal))
		return
	}
	v.questions.heights = append(v.questions.heights, &heightQuestion{pane: p, point: point, answer: answer})
	v.Wake()
}

// settle takes out the questions that ready accepts before it answers any, since an answer may ask another.
func settle[Q any](waiting *[]*Q, ready func(*Q) bool, answer func(*Q)) {
	var due []*Q
	*waiting = slices.DeleteFunc(*waiting, func(q *Q) bool {
		if !ready(q) {
			return false
		}
		due = append(due, q)
		return true
	})
	for _, q := range due {
		answer(q)
	}
}

func (q *questions) rejectHeights(p *Pane, reason string) {
	settle(&q.heights, func(h *heightQuestion) bool { return h.pane == p }, func(h *heightQuestion) {
		if h.probe != nil {
			h.probe.Close()
		}
		h.answer(0, errors.New(reason))
	})
}

func (q *questions) rejectSettled(reason string) {
	settle(&q.settled, func(*settledQuestion) bool { return true }, func(s *settledQuestion) { s.answer(errors.New(reason)) })
}

func (v *Viewer) answerQuestions() {
	q := &v.questions
	if q.storeAll {
		q.storeAll = false
		v.Cache.FlushAll()
	}
	if failure := v.Failure(); failure != "" {
		q.rejectSettled(failure)
		q.rejectHeights(v.First(), failure)
	}
	if len(q.heights) > 0 {
		settle(&q.heights, v.knowsHeight, func(h *heightQuestion) {
			height, _ := h.probe.Height()
			h.probe.Close()
			h.answer(height, nil)
			v.Wake() // for whatever shows the answer
		})
	}
	if len(q.walks) > 0 {
		settle(&q.walks, v.stepWalk, func(w *featureWalk) {
			w.done(w.err)
			v.Wake()
		})
	}
	if len(q.settled) > 0 {
		settle(&q.settled, v.hasSettled, func(s *settledQuestion) {
			// Whoever waits may close the tab next. The next task is in time to store the ground.
			q.storeAll = true
			v.work.alarm.Soon()
			v.tell(Settling)
			s.answer(nil)
		})
	}
}

func (v *Viewer) knowsHeight(h *heightQuestion) bool {
	if h.pane.Engine == nil {
		return false
	}
	if h.probe == nil {
		h.probe = h.pane.Engine.Probe(h.point)
		v.Wake()
	}
	_, known := h.probe.Height()
	return known && h.pane.Client.Current(0)
}

func (v *Viewer) hasSettled(s *settledQuestion) bool {
	f, g := &v.frames, &v.graphics
	settled := !f.redraw && !f.coasting && f.resolution.share() == 1 && !g.lost && !g.loadingColorMap
	for _, p := range v.panes {
		if s.asked[p.Client] == 0 {
			s.asked[p.Client] = p.Client.Confirm()
			v.Wake()
		}
		// A second view that has failed says so in a notice, and has nothing more to draw.
		failed := p.Client.Status().Failure != ""
		settled = settled && (failed || p.Engine != nil && p.Engine.Settled() && !p.Rig.Flying() && p.Client.Current(s.asked[p.Client]))
	}
	return settled && !v.attached.busy() // last, since the features may have to ask the page
}
