package app_test

import (
	"math"
	"testing"
	"time"

	"github.com/terrella-viewer/terrella/internal/support/nativehost"
	"github.com/terrella-viewer/terrella/internal/testkit/testplanet"
	"github.com/terrella-viewer/terrella/internal/testkit/testviewer"
	"github.com/terrella-viewer/terrella/internal/viewer/app"
	"github.com/terrella-viewer/terrella/internal/viewer/app/anchors"
	"github.com/terrella-viewer/terrella/internal/viewer/app/labels"
	"github.com/terrella-viewer/terrella/internal/viewer/meshing"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/server"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// handFrames is a loop whose frames a test runs itself, and which counts the tasks that are asked for at once.
type handFrames struct {
	*nativehost.Loop
	frame     func()
	requested bool
	tasks     int
}

func (l *handFrames) NewRefresh(action func()) app.Refresh {
	l.frame = action
	return l
}

func (l *handFrames) Request()        { l.requested = true }
func (l *handFrames) Requested() bool { return l.requested }
func (l *handFrames) Stop()           {}

func (l *handFrames) runFrame() {
	if l.requested {
		l.requested = false
		l.frame()
	}
}

func (l *handFrames) NewAlarm(action func()) app.Alarm {
	return countedAlarm{l.Loop.NewAlarm(action), l}
}

type countedAlarm struct {
	app.Alarm
	loop *handFrames
}

func (a countedAlarm) Soon() { a.Within(0) }

func (a countedAlarm) Within(delay time.Duration) {
	if delay <= 0 {
		a.loop.tasks++
	}
	a.Alarm.Within(delay)
}

// turnUntilPaced returns a viewer whose next frame is due.
func turnUntilPaced(b *testviewer.Bench) (*testviewer.Tab, *handFrames) {
	loop := &handFrames{Loop: b.Loop}
	tab := b.NewTabOn(loop)
	tab.OpenFragment(testviewer.Above)
	tab.Held.ZoomRate = 0.01
	b.Until("paced", func() bool {
		loop.runFrame()
		return tab.Paced()
	})
	return tab, loop
}

func TestQuickFramesCarryTheLoading(t *testing.T) {
	t.Parallel()
	b := testviewer.NewBench(t, server.Options{})
	tab, loop := turnUntilPaced(b)

	before := loop.tasks
	tab.Wake()
	if loop.tasks != before {
		t.Error("a reply between quick frames gets a task of its own")
	}

	b.Loop.Skip(100 * time.Millisecond)
	loop.runFrame()
	before = loop.tasks
	tab.Wake()
	if loop.tasks == before {
		t.Error("a reply between slow frames waits for the next")
	}
}

func TestLoadingGoesOnWhenQuickFramesStopComing(t *testing.T) {
	t.Parallel()
	b := testviewer.NewBench(t, server.Options{})
	tab, _ := turnUntilPaced(b)

	answered := false
	tab.AskHeight(tab.First(), healpix.PointFromLatLon(-40, -120), func(_ float64, err error) {
		answered = true
		if err != nil {
			t.Error(err)
		}
	})
	b.Until("had the height of distant ground", func() bool { return answered })
	b.Until("gave up on the frames", func() bool {
		tab.Wake()
		return !tab.Paced()
	})
}

// heavyScreen counts 200 KiB for each chunk.
type heavyScreen struct {
	app.Screen
	chunks heavyChunks
}

type heavyChunks struct {
	app.Chunks
	uploaded int
}

func (s *heavyScreen) NewChunks(dispatcher *meshing.Dispatcher, slots int, loose bool) app.Chunks {
	s.chunks = heavyChunks{Chunks: s.Screen.NewChunks(dispatcher, slots, loose)}
	return &s.chunks
}

func (c *heavyChunks) Build(lod.Job)      { c.uploaded += 200 << 10 }
func (c *heavyChunks) UploadedBytes() int { return c.uploaded }

// framesAlone runs no other task, and its clock stands still within a frame.
type framesAlone struct {
	*handFrames
	now time.Duration
}

func (l *framesAlone) Now() time.Duration        { return l.now }
func (l *framesAlone) NewAlarm(func()) app.Alarm { return l.Loop.NewAlarm(func() {}) }

func TestAFrameBuildsNoMoreThanCanWaitForTheNext(t *testing.T) {
	t.Parallel()
	b := testviewer.NewBench(t, server.Options{})
	loop := &framesAlone{&handFrames{Loop: b.Loop}, 1}
	tab := b.NewTabOn(loop)
	screen := &heavyScreen{Screen: &tab.Screen}
	tab.SetScreen(screen)
	tab.OpenFragment(testviewer.Above)
	tab.Held.ZoomRate = 0.01
	fullFrames := 0
	b.Until("built several chunks a frame", func() bool {
		loop.now += app.FrameTime
		before := screen.chunks.uploaded
		tab.Repaint()
		loop.runFrame()
		built := screen.chunks.uploaded - before
		if built >= meshing.MostQueued {
			t.Fatalf("a frame built %d KiB after its draws", built>>10)
		}
		if built >= meshing.MostQueued/2 {
			fullFrames++
		}
		return fullFrames == 3
	})
}

func TestAFrameOverLoadedGroundAllocatesNothing(t *testing.T) {
	b := drapedBench(t)
	b.Publish(func(planet *testplanet.Planet) *testplanet.Planet {
		return planet.Marked(`{"type":"Feature","properties":{"name":"Camp"},"geometry":{"type":"Point","coordinates":[30.05,20.05]}}`)
	})
	loop := &handFrames{Loop: b.Loop}
	tab, labelled, markerMoves := b.NewTabOn(loop), testviewer.Board{}, 0
	labels.Attach(tab.Viewer, labelled)
	tab.OpenFragment(testviewer.Above + "&layers=" + testplanet.Layer + "," + testplanet.Marks)
	anchors.Attach(tab.Viewer).Add(anchors.Place{Point: healpix.PointFromLatLon(20.05, 30.05), Height: math.NaN()}, func(anchors.Sighting) { markerMoves++ })
	turn := func() {
		view := tab.Camera()
		view.Heading = 10 - view.Heading
		tab.SetView(view)
		b.Loop.Skip(app.FrameTime)
		loop.runFrame()
	}
	for range 3 {
		turn()
		b.Until("at rest", func() bool {
			loop.runFrame()
			return tab.First().Engine != nil && tab.First().Engine.Progress() == lod.Idle && tab.Cache.Stats().Queued == 0
		})
	}
	before, _ := tab.Frames()
	allocations := testing.AllocsPerRun(200, turn)
	if after, _ := tab.Frames(); allocations > 0 || after-before < 200 || count(tab, "imagesDrawn") == 0 {
		t.Errorf("%v allocations in each of %d frames, with %d images", allocations, after-before, count(tab, "imagesDrawn"))
	}
	if len(labelled) != 1 || markerMoves < 200 {
		t.Errorf("the labels are %v, and the marker moved %d times", labelled, markerMoves)
	}
}
