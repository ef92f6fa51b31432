package meshing

import (
	"slices"

	"github.com/terrella-viewer/terrella/internal/neighborhood"
	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

// MostQueued is the bytes of built chunks that a renderer lets wait for the next frame. Sending them together saves calls,
// and waking the browser's GPU process.
const MostQueued = 512 << 10

const (
	// mostOrdered keeps the Worker's queue short, since the camera may move on. Half of it goes in one message, so that
	// the Worker has the next at hand.
	mostOrdered = 64
	// A message also goes once it has messageBytes, so that its buffer seldom grows.
	messageBytes = 256 << 10
	// mostFinished bounds the pieces that wait to be taken. The oldest are no longer wanted.
	mostFinished = 2 * mostOrdered
	// A stock starts afresh past stockBytes, but holds at least leastStock tiles: a deep chunk alone needs 200.
	stockBytes, leastStock = 8 << 20, 400
)

// Dispatcher hands jobs to a Worker while it has one, and else builds them itself. Its zero value is ready.
type Dispatcher struct {
	// Helping says that this thread has time to spare, and should build what the Worker has no room for.
	Helping bool
	// Delegated counts the pieces that a Worker built and that were taken.
	Delegated int

	send    func(message []byte)
	message []byte
	// ordered has the jobs in the Worker's hands, oldest first. The last unsent are still in message.
	ordered  []task
	unsent   int
	finished []task
	spare    []*Piece
	ledgers  [stockCount]ledger
	// lastStock was used last.
	lastStock uint8

	planet *terrain.Manifest
	bench  bench
	own    Piece
}

type task struct {
	planet *terrain.Manifest
	spec   mesh.Spec
	lit    bool
	piece  *Piece
}

func indexOf(tasks []task, job *lod.Job) int {
	for i := range tasks {
		if t := &tasks[i]; t.spec == job.Spec && t.planet == job.Planet {
			return i
		}
	}
	return -1
}

// ledger lists the tiles in one of the Worker's stocks. It has true for those whose neighbours and ancestors are there too.
type ledger struct {
	planet *terrain.Manifest
	tiles  map[healpix.Key]bool
}

// SetWorker sets the way to a new Worker, which must not keep a message. With nil, there is none any more.
func (d *Dispatcher) SetWorker(send func(message []byte)) {
	d.send, d.message, d.ordered, d.unsent, d.ledgers = send, make([]byte, 0, 4*messageBytes), nil, 0, [stockCount]ledger{}
}

// Prepare is that of a lod.Preparer. Call Flush after a round of them.
func (d *Dispatcher) Prepare(job lod.Job) bool {
	switch {
	case d.send == nil || indexOf(d.finished, &job) >= 0:
		return true
	case indexOf(d.ordered, &job) >= 0:
		return false
	case len(d.ordered) == mostOrdered:
		return d.Helping
	}
	o := order{kind: plainChunk, stock: d.stockFor(job.Planet), spec: job.Spec}
	if job.Lit {
		o.kind = litChunk
	}
	d.supply(o.stock, job.Key.Ancestor(min(job.Key.Level(), job.Planet.MaxLevel)), job.Lookup)
	d.message, d.ordered = write(d.message, &o), append(d.ordered, task{planet: job.Planet, spec: job.Spec, lit: job.Lit})
	d.unsent++
	if d.unsent == mostOrdered/2 || len(d.message) > messageBytes {
		d.Flush()
	}
	return false
}

func (d *Dispatcher) stockFor(planet *terrain.Manifest) uint8 {
	if d.ledgers[d.lastStock].planet != planet {
		d.lastStock = (d.lastStock + 1) % stockCount
	}
	if l := &d.ledgers[d.lastStock]; l.planet != planet || len(l.tiles) > max(stockBytes/(4*planet.TileRes*planet.TileRes), leastStock) {
		*l = ledger{planet, map[healpix.Key]bool{}}
		shape := shapeOf(planet)
		d.message = write(write(d.message, &order{kind: newStock, stock: d.lastStock}), &shape)
	}
	return d.lastStock
}

// supply sends what the gate has let a cell pass with, and the Worker lacks.
func (d *Dispatcher) supply(stock uint8, cell healpix.Key, lookup terrain.Lookup) {
	for tiles := d.ledgers[stock].tiles; cell.Valid() && !tiles[cell]; cell = cell.Parent() {
		for _, key := range neighborhood.Append(make([]healpix.Key, 0, 9), cell) {
			if _, sent := tiles[key]; sent {
				continue
			}
			tiles[key] = false
			if tile, _ := lookup(key); tile == nil {
				d.message = write(d.message, &order{absentTile, stock, mesh.Spec{Key: key}})
			} else {
				d.message = writeSlice(write(d.message, &order{presentTile, stock, mesh.Spec{Key: key}}), tile.Heights)
			}
		}
		tiles[cell] = true
	}
}

// Flush sends the jobs that are waiting to go.
func (d *Dispatcher) Flush() {
	if d.unsent > 0 {
		d.send(d.message)
		d.message, d.unsent = d.message[:0], 0
	}
}

// Receive takes the Worker's reply, and does not keep it. The host then calls lod.Pool.Resume.
func (d *Dispatcher) Receive(reply []byte) {
	count := 0
	for ; len(reply) > 0; count++ {
		t := d.ordered[count]
		if len(d.finished) == mostFinished {
			d.retire(0)
		}
		if last := len(d.spare) - 1; last >= 0 {
			t.piece, d.spare = d.spare[last], d.spare[:last]
		} else {
			t.piece = new(Piece)
		}
		reply, d.finished = t.piece.readFrom(reply, t.lit), append(d.finished, t)
	}
	d.ordered = slices.Delete(d.ordered, 0, count)
}

func (d *Dispatcher) retire(i int) *Piece {
	piece := d.finished[i].piece
	d.finished, d.spare = slices.Delete(d.finished, i, i+1), append(d.spare, piece)
	return piece
}

// Take returns the chunk of a job, which lasts until the next call to the Dispatcher.
func (d *Dispatcher) Take(job lod.Job) *Piece {
	if i := indexOf(d.finished, &job); i >= 0 {
		piece := d.retire(i)
		for _, key := range piece.inputs {
			job.Lookup(key)
		}
		d.Delegated++
		return piece
	}
	if job.Planet != d.planet {
		d.planet, d.bench = job.Planet, newBench(job.Planet)
	}
	d.bench.build(&d.own, job.Spec, job.Lit, job.Sampler)
	return &d.own
}
