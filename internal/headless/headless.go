// Package headless runs the viewer's client and engine natively, against a real server. It draws nothing.
package headless

import (
	"context"
	"errors"
	"math/bits"
	"net/http"
	"sync"
	"time"

	"github.com/terrella-viewer/terrella/internal/camera"
	"github.com/terrella-viewer/terrella/internal/client"
	"github.com/terrella-viewer/terrella/internal/remember"
	"github.com/terrella-viewer/terrella/internal/settings"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
)

const frameTime = time.Second / 60

// Options configure a Viewer.
type Options struct {
	// Page is the server's address, with its closing slash.
	Page string
	Link camera.Link
	// Width and Height are the viewport in device pixels.
	Width, Height int
	Settings      settings.Settings
	// Disk keeps remembered ground. Without one, nothing is.
	Disk *Disk
	Log  func(message string)
}

// Viewer is not safe for concurrent use.
type Viewer struct {
	Client  *client.Client
	Cache   *remember.Cache
	Traffic client.Traffic
	// Engine and Rig are nil until the planet is known.
	Engine *lod.Engine
	Rig    *camera.Rig

	options Options
	started time.Time
	chunks  chunks

	page     string
	http     *http.Client
	events   chan func()
	stored   []func()
	lifetime context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// New returns a Viewer, which works only during Run. Close it after use.
func New(options Options) *Viewer {
	options.Settings = options.Link.Override(options.Settings)
	v := &Viewer{options: options, started: time.Now(), page: options.Page, events: make(chan func())}
	v.http = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 32}}
	v.lifetime, v.stop = context.WithCancel(context.Background())
	if options.Disk == nil {
		options.Disk, options.Settings.Remember = &Disk{}, false
	}
	if options.Log == nil {
		options.Log = func(string) {}
	}
	v.Cache = remember.New(storage{options.Disk, v}, options.Settings.StorageBytes())
	v.Client = client.New(client.Options{
		Target:  client.Target{Planet: options.Link.Planet, Channel: options.Link.Channel, Version: options.Link.Version},
		Network: network{v}, Cache: v.Cache, Traffic: &v.Traffic, NewEngine: v.newEngine, Clock: v.clock, Log: options.Log,
	})
	return v
}

func (v *Viewer) clock() time.Duration { return time.Since(v.started) }

func (v *Viewer) newEngine(version terrain.Version, planet terrain.Manifest) *lod.Engine {
	v.chunks.parts = map[int][9]int{}
	v.Engine = lod.NewPool(v.options.Settings.Budget(planet.TileRes), &v.chunks).NewEngine(version, planet)
	v.Engine.Exaggerate(v.options.Link.Exaggeration)
	v.Engine.Configure(v.options.Settings.Engine())
	aspect := float64(v.options.Width) / float64(v.options.Height)
	v.Rig = camera.NewRig(v.Engine, camera.Opening(v.options.Link.Camera, &planet, aspect), aspect)
	v.followRig()
	return v.Engine
}

func (v *Viewer) followRig() {
	v.Rig.StayAboveGround()
	v.Engine.SetView(lod.View{Camera: v.Rig.Camera, Aspect: v.Rig.Aspect, Lines: v.options.Settings.Lines(float64(v.options.Height))})
}

// Run works until done, which is asked after each step, returns true. It fails when the client does.
func (v *Viewer) Run(ctx context.Context, done func() bool) error {
	for {
		for len(v.stored) > 0 {
			result := v.stored[0]
			v.stored = v.stored[1:]
			result()
		}
		start := v.clock()
		next := v.Client.Step(func() bool { return v.clock()-start < frameTime })
		if v.Engine != nil {
			v.followRig()
			v.Engine.Tick(v.clock())
			v.Engine.Cover()
		}
		if done() {
			return nil
		}
		if failure := v.Client.Status().Failure; failure != "" {
			v.takeEvents() // so that a later Run can see the failure end
			return errors.New(failure)
		}
		if len(v.stored) > 0 {
			next = 0
		}
		select {
		case callback := <-v.events:
			callback()
			v.takeEvents()
		case <-time.After(min(next-v.clock(), frameTime)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (v *Viewer) takeEvents() {
	for {
		select {
		case callback := <-v.events:
			callback()
		default:
			return
		}
	}
}

// Settle runs until the browser's settled() would resolve.
func (v *Viewer) Settle(ctx context.Context) error {
	question := v.Client.Confirm()
	return v.Run(ctx, func() bool { return v.Engine != nil && v.Engine.Settled() && v.Client.Current(question) })
}

// Triangles returns the triangles that the browser would draw, skirts included, and what full grids would have.
func (v *Viewer) Triangles() (reduced, full int) {
	drawn, _ := v.Engine.Drawn()
	for _, draw := range drawn {
		parts := v.chunks.parts[draw.Slot]
		for part := range 8 {
			if draw.Parts()>>part&1 != 0 {
				reduced += (parts[part+1] - parts[part]) / 3
			}
		}
		full += bits.OnesCount8(draw.Quadrants) * mesh.FullTriangles / 4
	}
	return reduced, full
}

// Close ends all connections, after writing what is to be remembered.
func (v *Viewer) Close() {
	v.Cache.FlushAll()
	v.Client.Close()
	v.stop()
	v.running.Wait()
	v.http.CloseIdleConnections()
}

// chunks builds what the browser would, and keeps only its size.
type chunks struct {
	planet  *terrain.Manifest
	builder *mesh.Builder
	parts   map[int][9]int
}

func (c *chunks) Build(job lod.Job) {
	if job.Planet != c.planet {
		c.planet, c.builder = job.Planet, mesh.NewBuilder(*job.Planet)
	}
	c.parts[job.Slot] = c.builder.Build(job.Spec, job.Sampler).Parts
}

func (c *chunks) Release(slot int) { delete(c.parts, slot) }
