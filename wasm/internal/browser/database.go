//go:build js && wasm

package browser

import (
	"errors"
	"strings"
	"syscall/js"

	"github.com/terrella-viewer/terrella/internal/viewer/remember"
)

const objectStore = "records"

var errStorage = errors.New("the browser's storage failed")

// Database is a remember.Storage in IndexedDB. Where that is missing or forbidden, every call fails.
type Database struct {
	db, tabs       js.Value
	opened, closed bool
	listeners      Listeners
	// waiting holds the jobs that came before the database opened, and results those to be collected.
	waiting, results []func()
	wake             func()
}

// OpenDatabase starts opening the database, unless it has no name. It calls wake when there is a result to collect, and
// announce, from Collect, with what other tabs have written and deleted.
func OpenDatabase(name string, wake func(), announce func(written, deleted []string)) *Database {
	d := &Database{wake: wake, tabs: js.Global().Get("BroadcastChannel").New(name)}
	d.listeners.On(d.tabs, "message", func(event js.Value) {
		if text := event.Get("data"); text.Type() == js.TypeString {
			written, deleted, _ := strings.Cut(text.String(), "\n")
			d.post(func() { announce(strings.Fields(written), strings.Fields(deleted)) })
		}
	})
	var request js.Value
	if Try(func() {
		if factory := global("indexedDB"); factory.Truthy() && name != "" {
			request = factory.Call("open", name, 1)
		}
	}) != nil || !request.Truthy() {
		d.opened = true
		return d
	}
	d.listeners.On(request, "upgradeneeded", func(js.Value) { request.Get("result").Call("createObjectStore", objectStore) })
	d.listeners.On(request, "error", func(js.Value) { d.finishOpening() })
	d.listeners.On(request, "success", func(js.Value) {
		d.db = request.Get("result")
		// Never stand in the way of another release, or of a user who deletes the site's data.
		d.listeners.On(d.db, "versionchange", func(js.Value) { d.db.Call("close") })
		d.finishOpening()
	})
	return d
}

func (d *Database) finishOpening() {
	d.opened = true
	for _, job := range d.waiting {
		job()
	}
	d.waiting = nil
	if d.closed {
		d.Close()
	}
}

// Close lets the writes that were asked for finish, and hands over no more results.
func (d *Database) Close() {
	d.closed, d.results = true, nil
	d.tabs.Call("close")
	if !d.opened {
		return
	}
	d.listeners.Close()
	if d.db.Truthy() {
		d.db.Call("close")
	}
}

// Collect hands over one result, and reports false when there is none.
func (d *Database) Collect() bool {
	if len(d.results) == 0 {
		return false
	}
	result := d.results[0]
	d.results[0], d.results = nil, d.results[1:]
	result()
	return true
}

func (d *Database) post(result func()) {
	if !d.closed {
		d.results = append(d.results, result)
		d.wake()
	}
}

// transact commits a write at once, so that it outlives a tab that closes next. A read is left to end by itself, or
// Chromium would call it complete before a value of over 64 KiB has come.
func (d *Database) transact(mode string, act func(store js.Value), done func(error)) {
	if !d.opened {
		d.waiting = append(d.waiting, func() { d.transact(mode, act, done) })
		return
	}
	var transaction js.Value
	if !d.db.Truthy() || Try(func() {
		transaction = d.db.Call("transaction", objectStore, mode, map[string]any{"durability": "relaxed"})
		act(transaction.Call("objectStore", objectStore))
		if mode == "readwrite" {
			transaction.Call("commit")
		}
	}) != nil {
		d.post(func() { done(errStorage) })
		return
	}
	var finish js.Func
	finish = Callback(func(event js.Value) {
		finish.Release()
		if event.Get("type").String() == "complete" {
			d.post(func() { done(nil) })
		} else {
			d.post(func() { done(errStorage) })
		}
	})
	transaction.Set("oncomplete", finish)
	transaction.Set("onabort", finish)
}

// Names implements remember.Storage.
func (d *Database) Names(done func([]string, error)) {
	var request js.Value
	d.transact("readonly", func(store js.Value) { request = store.Call("getAllKeys") }, func(err error) {
		if err != nil {
			done(nil, err)
			return
		}
		done(strings.Fields(request.Get("result").Call("join", " ").String()), nil)
	})
}

// Read implements remember.Storage.
func (d *Database) Read(names []string, done func([][]byte, error)) {
	requests := make([]js.Value, len(names))
	d.transact("readonly", func(store js.Value) {
		for i, name := range names {
			requests[i] = store.Call("get", name)
		}
	}, func(err error) {
		if err != nil {
			done(nil, err)
			return
		}
		values, bytesType := make([][]byte, len(names)), js.Global().Get("Uint8Array")
		for i, request := range requests {
			if value := request.Get("result"); value.InstanceOf(bytesType) {
				values[i] = make([]byte, value.Length())
				js.CopyBytesToGo(values[i], value)
			}
		}
		done(values, nil)
	})
}

// Write implements remember.Storage.
func (d *Database) Write(puts []remember.Record, deletes []string, done func(error)) {
	written := make([]string, len(puts))
	d.transact("readwrite", func(store js.Value) {
		for _, name := range deletes {
			store.Call("delete", name)
		}
		put, bytesType := Method(store, "put"), js.Global().Get("Uint8Array")
		for i, record := range puts {
			value := bytesType.New(len(record.Value))
			js.CopyBytesToJS(value, record.Value)
			put.Invoke(value, record.Name)
			written[i] = record.Name
		}
	}, func(err error) {
		if err == nil {
			d.tabs.Call("postMessage", strings.Join(written, " ")+"\n"+strings.Join(deletes, " "))
		}
		done(err)
	})
}
