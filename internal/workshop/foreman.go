package workshop

import (
	"slices"

	"github.com/terrella-viewer/terrella/lod"
	"github.com/terrella-viewer/terrella/lod/mesh"
	"github.com/terrella-viewer/terrella/terrain"
	"github.com/terrella-viewer/terrella/terrain/healpix"
)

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

// Foreman hands jobs to a Worker while it has one, and else builds them itself. Its zero value is ready.
type Foreman struct {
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

// Employ sets the way to a new Worker, which must not keep a message. With nil, there is none any more.
func (f *Foreman) Employ(send func(message []byte)) {
	f.send, f.message, f.ordered, f.unsent, f.ledgers = send, make([]byte, 0, 4*messageBytes), nil, 0, [stockCount]ledger{}
}

// Prepare is that of a lod.Preparer. Call Flush after a round of them.
func (f *Foreman) Prepare(job lod.Job) bool {
	switch {
	case f.send == nil || indexOf(f.finished, &job) >= 0:
		return true
	case indexOf(f.ordered, &job) >= 0:
		return false
	case len(f.ordered) == mostOrdered:
		return f.Helping
	}
	o := order{kind: plainChunk, stock: f.stockFor(job.Planet), spec: job.Spec}
	if job.Lit {
		o.kind = litChunk
	}
	f.supply(o.stock, job.Key.Ancestor(min(job.Key.Level(), job.Planet.MaxLevel)), job.Lookup)
	f.message, f.ordered = write(f.message, &o), append(f.ordered, task{planet: job.Planet, spec: job.Spec, lit: job.Lit})
	if f.unsent++; f.unsent == mostOrdered/2 || len(f.message) > messageBytes {
		f.Flush()
	}
	return false
}

func (f *Foreman) stockFor(planet *terrain.Manifest) uint8 {
	if f.ledgers[f.lastStock].planet != planet {
		f.lastStock = (f.lastStock + 1) % stockCount
	}
	if l := &f.ledgers[f.lastStock]; l.planet != planet || len(l.tiles) > max(stockBytes/(4*planet.TileRes*planet.TileRes), leastStock) {
		*l = ledger{planet, map[healpix.Key]bool{}}
		shape := shapeOf(planet)
		f.message = write(write(f.message, &order{kind: newStock, stock: f.lastStock}), &shape)
	}
	return f.lastStock
}

// supply sends what the gate has let a cell pass with, and the Worker lacks.
func (f *Foreman) supply(stock uint8, cell healpix.Key, lookup terrain.Lookup) {
	for tiles := f.ledgers[stock].tiles; cell.Valid() && !tiles[cell]; cell = cell.Parent() {
		around := cell.Neighbors()
		for _, key := range append(around[:], cell) {
			if _, sent := tiles[key]; sent || key == 0 {
				continue
			}
			tiles[key] = false
			if tile, _ := lookup(key); tile == nil {
				f.message = write(f.message, &order{absentTile, stock, mesh.Spec{Key: key}})
			} else {
				f.message = writeSlice(write(f.message, &order{presentTile, stock, mesh.Spec{Key: key}}), tile.Heights)
			}
		}
		tiles[cell] = true
	}
}

// Flush sends the jobs that are waiting to go.
func (f *Foreman) Flush() {
	if f.unsent > 0 {
		f.send(f.message)
		f.message, f.unsent = f.message[:0], 0
	}
}

// Receive takes the Worker's reply, and does not keep it. The host then calls lod.Pool.Resume.
func (f *Foreman) Receive(reply []byte) {
	count := 0
	for ; len(reply) > 0; count++ {
		t := f.ordered[count]
		if len(f.finished) == mostFinished {
			f.retire(0)
		}
		if last := len(f.spare) - 1; last >= 0 {
			t.piece, f.spare = f.spare[last], f.spare[:last]
		} else {
			t.piece = new(Piece)
		}
		reply, f.finished = t.piece.readFrom(reply, t.lit), append(f.finished, t)
	}
	f.ordered = slices.Delete(f.ordered, 0, count)
}

func (f *Foreman) retire(i int) *Piece {
	piece := f.finished[i].piece
	f.finished, f.spare = slices.Delete(f.finished, i, i+1), append(f.spare, piece)
	return piece
}

// Take returns the chunk of a job, which lasts until the next call to the Foreman.
func (f *Foreman) Take(job lod.Job) *Piece {
	if i := indexOf(f.finished, &job); i >= 0 {
		piece := f.retire(i)
		for _, key := range piece.inputs {
			job.Lookup(key)
		}
		f.Delegated++
		return piece
	}
	if job.Planet != f.planet {
		f.planet, f.bench = job.Planet, newBench(job.Planet)
	}
	f.bench.build(&f.own, job.Spec, job.Lit, job.Sampler)
	return &f.own
}
