package world_test

import (
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/terrella-viewer/terrella/internal/testkit/testviewer"
	"github.com/terrella-viewer/terrella/internal/viewer/app/world"
	"github.com/terrella-viewer/terrella/internal/viewer/worldclient"
	"github.com/terrella-viewer/terrella/internal/wire"
	"github.com/terrella-viewer/terrella/server"
	hub "github.com/terrella-viewer/terrella/server/world"
)

// blind is a display and a layer that show nothing.
type blind struct{}

func (blind) NewLayer(int) world.Layer                                   { return blind{} }
func (blind) Update()                                                    {}
func (blind) Show([]*worldclient.Thing, wire.ID, mgl64.Vec2, mgl64.Vec2) {}
func (blind) Count() int                                                 { return 0 }
func (blind) Close()                                                     {}

type player struct {
	*testviewer.Tab
	world *world.World
}

func join(b *testviewer.Bench, name, fragment string) player {
	p := player{Tab: b.NewTab()}
	p.world = world.Attach(p.Viewer, blind{})
	p.world.Rename(name)
	p.Open(fragment)
	b.Until("joined", func() bool { return p.world.State().ShownName == name && p.world.State().You != 0 })
	return p
}

func names(rows []world.Row) string {
	var all []string
	for _, row := range rows {
		if row.PickedUp {
			row.Name = "(" + row.Name + ")"
		}
		all = append(all, row.Name)
	}
	return strings.Join(all, " ")
}

func (p player) lists() world.Lists {
	if lists := p.world.State().Lists; lists != nil {
		return *lists
	}
	return world.Lists{}
}

func (p player) awaitPlayers(b *testviewer.Bench, want string) {
	b.Helper()
	b.Until("listed the players "+want, func() bool { return names(p.lists().Players) == want })
}

func (p player) follow(b *testviewer.Bench) {
	b.Helper()
	p.world.ToggleFollowing(p.lists().Players[0])
	b.Until("split the screen", func() bool { return len(p.Started()) == 2 })
}

func TestPickingUpKeepsTheRowAndCanBeUndone(t *testing.T) {
	t.Parallel()
	b := testviewer.NewBench(t, server.Options{})
	ada, ben := join(b, "Ada", testviewer.Above), join(b, "Ben", testviewer.Above)
	await := func(p player, want string) {
		t.Helper()
		b.Until("listed the markers "+want, func() bool { return names(p.lists().Markers) == want })
	}
	for _, note := range []string{"old", "new"} {
		ada.world.AimDrop(note)
		ada.world.Shoot(nil)
	}
	await(ben, "new old")
	for range 2 {
		for range 2 { // as a double click does
			ben.world.PickUp(ben.lists().Markers[0])
		}
		await(ada, "old")
		b.Until("answered", func() bool { return ben.world.State().Status == "You picked up: new" })
		await(ben, "(new) old")
		ben.world.PutBack(ben.lists().Markers[0])
		b.Until("put the marker back", func() bool {
			listed := names(ben.lists().Markers)
			if listed == "old" {
				t.Fatal("the row was gone between the answer and the news")
			}
			return listed == "new old" && ben.world.State().Status == "Put back: new" && names(ada.lists().Markers) == "new old"
		})
	}
	if author := ada.lists().Markers[0].Author; author != "Ada" {
		t.Errorf("the marker came back as %s's", author)
	}

	// No news comes of a marker that is put back from far away, and its row goes all the same.
	ben.world.PickUp(ben.lists().Markers[0])
	await(ada, "old")
	away := ben.Camera()
	away.Lat, away.Lon = -30, -160
	ben.SetView(away)
	await(ben, "(new)")
	ben.world.PutBack(ben.lists().Markers[0])
	await(ada, "new old")
	await(ben, "")
}

func TestFollowingMakesNoPhantomAndEndsWithAReason(t *testing.T) {
	t.Parallel()
	b := testviewer.NewBench(t, server.Options{World: server.WorldOptions{Options: hub.Options{Views: 3}}})
	ada, ben := join(b, "Ada", testviewer.Above), join(b, "Ben", "planet=test&lat=-30&lon=100&alt=20000&detail=25")
	ben.awaitPlayers(b, "Ada")
	ben.follow(b)
	// Whoever opens a link that was shared meanwhile takes the last place in the world, and only that.
	cat := join(b, "Cat", ben.PlaceLink().Fragment(false))
	cat.awaitPlayers(b, "Ada Ben")
	cat.follow(b)
	moved := ada.Camera()
	moved.Lat = 50
	ada.SetView(moved)
	b.Until("followed in a full world", func() bool { return cat.CurrentLink().Second.Lat > 45 && ben.CurrentLink().Second.Lat > 45 })
	ada.awaitPlayers(b, "Ben Cat")

	ada.Close()
	b.Until("told of the leaving", func() bool { return ben.Notice("following").Text == "Ada has left." && len(ben.Panes()) == 1 })
	ben.awaitPlayers(b, "Cat")
	ben.follow(b)
	b.Proxy.Cut()
	b.Until("told of the loss", func() bool {
		return strings.Contains(ben.Notice("following").Text, "was lost") && len(ben.Panes()) == 1
	})
}

func TestAPlayerOnAnotherPageIsGoneUntilBack(t *testing.T) {
	t.Parallel()
	b := testviewer.NewBench(t, server.Options{})
	ada, ben := join(b, "Ada", testviewer.Above), join(b, "Ben", testviewer.Above)
	device := ada.Device()
	for range 2 {
		ben.awaitPlayers(b, "Ada")
		device.Left = true
		ada.SetDevice(device)
		ben.awaitPlayers(b, "")
		device.Left = false
		ada.SetDevice(device)
	}
	ben.awaitPlayers(b, "Ada")
}
