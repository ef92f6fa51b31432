//go:build js && wasm

package main

import (
	"syscall/js"
	"time"

	"github.com/terrella-viewer/terrella/internal/camera"
	"github.com/terrella-viewer/terrella/internal/client"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/wasm/internal/browser"
	"github.com/terrella-viewer/terrella/wasm/internal/panels"
)

const (
	// sliceTime is how long one task decodes and builds, and storageTime how much of it storage results may take.
	sliceTime   = 4 * time.Millisecond
	storageTime = 2 * time.Millisecond
	// uploadBytes may go to the GPU in each frameTime, whether or not a frame is drawn.
	uploadBytes = 1536 << 10
	frameTime   = time.Second / 60
)

// work is the loading that runs between frames, in slices that do not wait for them.
type work struct {
	alarm  *browser.Alarm
	hidden bool
	// uploadedBefore is Chunks.Uploaded at uploadsSince.
	uploadedBefore int
	uploadsSince   time.Duration
	// listed is what the planet picker was filled from.
	listed struct {
		catalog *wire.Catalog
		planet  *terrain.Manifest
	}
	clientNotice string
}

func (v *viewer) startWork() {
	v.alarm = browser.NewAlarm(v.slice)
	v.hidden = browser.Document().Get("hidden").Bool()
	browser.On(browser.Document(), "visibilitychange", func(js.Value) {
		v.hidden = browser.Document().Get("hidden").Bool()
		v.client.Pause(v.hidden)
		v.alarm.Soon()
	})
}

// connect starts on the planet of the link, in place of any other.
func (v *viewer) connect() {
	if v.client != nil {
		v.client.Close()
		v.dropHeights("another planet was opened")
	}
	v.engine, v.rig, v.drewGround, v.clientNotice = nil, nil, false, ""
	v.client = client.New(client.Options{
		Target:  client.Target{Planet: v.link.Planet, Channel: v.link.Channel, Version: v.link.Version},
		Network: v.network, Cache: v.cache, Traffic: &v.traffic, Build: v.build,
		NewEngine: v.newEngine, Clock: v.clock, Log: logMessage,
	})
	v.client.Pause(v.hidden)
	v.askAgain()
	v.alarm.Soon()
}

func (v *viewer) newEngine(planet terrain.Manifest) *lod.Engine {
	v.budget = v.settings.Budget(planet.TileRes)
	v.engine = lod.New(planet, v.budget, v.newChunks())
	v.engine.Configure(v.settings.Engine())
	v.link.Planet = planet.Name
	v.rig = camera.NewRig(v.engine, camera.Opening(v.link.Camera, &planet, v.aspect()), v.aspect())
	v.rig.SetMode(v.link.Mode)
	v.moved()
	if v.settings.Remember {
		browser.Local.Set(remembersKey, "1")
	}
	return v.engine
}

func (v *viewer) slice() {
	start := v.clock()
	for v.database.Collect() {
		if v.clock()-start > storageTime {
			v.alarm.Soon()
			break
		}
	}
	if v.fatal == "" {
		v.load(start)
	}
	if v.engine != nil && v.fatal == "" {
		v.followLook()
		before := v.rig.Camera
		if v.rig.StayAboveGround(); v.rig.Camera != before {
			v.moved()
		}
		if v.engine.NeedsFrame() {
			v.wakeFrames()
		}
	}
	v.showState()
	v.keepPromises()
}

func (v *viewer) load(start time.Duration) {
	if v.chunks != nil && start-v.uploadsSince >= frameTime {
		v.uploadedBefore, v.uploadsSince = v.chunks.Uploaded, start
	}
	overBudget := func() bool { return v.chunks != nil && v.chunks.Uploaded-v.uploadedBefore >= uploadBytes }
	if overBudget() {
		v.alarm.Within(v.uploadsSince + frameTime - start)
		return
	}
	next := v.client.Step(func() bool { return v.clock()-start < sliceTime && !overBudget() })
	if next != lod.Never {
		v.alarm.Within(next - v.clock())
	}
}

// failure returns why nothing can be shown, if that is so.
func (v *viewer) failure() string {
	if v.fatal != "" {
		return v.fatal
	}
	return v.client.Status().Failure
}

func (v *viewer) showState() {
	status := v.client.Status()
	if status.Outdated {
		v.reloadOnce()
	}
	if status.Notice != v.clientNotice {
		v.clientNotice, v.notice = status.Notice, status.Notice
	}
	state := panels.State{
		Hidden: v.link.HideHUD, Loading: !v.drewGround, Offline: status.Offline, Failure: v.failure(), Notice: v.notice,
		ShowJump: v.touchScreen && v.link.Mode == camera.Walk,
		Planet:   v.link.Planet, Mode: v.link.Mode, Sun: v.link.Sun, Settings: v.settings,
		StoredBytes: v.cache.Stats().Bytes &^ (1<<16 - 1), // no finer than it is shown
	}
	if status.Newer != "" {
		unpinned := v.currentLink()
		unpinned.Version = ""
		state.ChannelLink = "#" + unpinned.Fragment(false)
	}
	v.panels.Show(state)

	if catalog := v.client.Catalog(); v.engine != nil && catalog != nil {
		if planet, _ := v.engine.Shown(); catalog != v.listed.catalog || planet != v.listed.planet {
			v.listed.catalog, v.listed.planet = catalog, planet
			v.panels.ShowPlanets(catalog.Names(), planet)
		}
	}
}
