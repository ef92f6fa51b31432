//go:build js && wasm

// Command importer runs package dropped in a Web Worker, started by web/importer.js. It holds the worker's messages,
// and no logic of its own. Each has a type, and they may be sent as soon as the worker is made.
//
//	in   import    files, options            abandons one that is running; options are as typed, by the flag's name
//	out  progress  share                     from 0 to 1
//	out  done      planet, notes, fields     a field is {key, label, value, example, choices}
//	out  failed    message, field, fields    field is the key of the one that can cure it, or empty
//	in   get       id, path                  a path of the server's HTTP API
//	out  reply     id, status, body          503 if the program could not start, or has stopped
package main

import (
	"context"
	"runtime/debug"
	"syscall/js"
	"time"

	"github.com/terrella-viewer/terrella/internal/importer/dropped"
)

const (
	// A worker has one thread, so an import pauses this often to let messages in.
	pauseInterval = 100 * time.Millisecond
	// WebAssembly never gives memory back, so garbage is collected eagerly from here on.
	softMemoryLimit = 1 << 30
)

type object = map[string]any

type worker struct {
	importer *dropped.Importer
	// abandon ends the running import, if any.
	abandon context.CancelFunc
}

func main() {
	debug.SetMemoryLimit(softMemoryLimit)
	w := &worker{importer: dropped.New(), abandon: func() {}}
	js.Global().Call("terrellaImporterReady", js.FuncOf(func(_ js.Value, args []js.Value) any {
		w.receive(args[0])
		return nil
	}))
	select {}
}

func (w *worker) receive(message js.Value) {
	switch message.Get("type").String() {
	case "import":
		w.abandon()
		var ctx context.Context
		ctx, w.abandon = context.WithCancel(context.Background())
		go w.importFiles(ctx, message)
	case "get":
		go w.get(message)
	}
}

func (w *worker) get(message js.Value) {
	status, data := w.importer.Get(context.Background(), message.Get("path").String())
	body := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(body, data)
	js.Global().Call("postMessage", object{"type": "reply", "id": message.Get("id"), "status": status, "body": body}, []any{body.Get("buffer")})
}

// importFiles says nothing more once a newer import has taken its place.
func (w *worker) importFiles(ctx context.Context, message js.Value) {
	post := func(message object) {
		if ctx.Err() == nil {
			js.Global().Call("postMessage", message)
		}
	}
	var paused time.Time
	result := w.importer.Import(ctx, filesFrom(message.Get("files")), optionsFrom(message.Get("options")), func(share float64) {
		if time.Since(paused) >= pauseInterval {
			post(object{"type": "progress", "share": share})
			time.Sleep(2 * time.Millisecond)
			paused = time.Now()
		}
	})
	fields := encodeFields(result.Fields)
	if result.Failure != "" {
		post(object{"type": "failed", "message": result.Failure, "field": result.Fault, "fields": fields})
		return
	}
	overlays := []any{}
	for _, overlay := range result.Overlays {
		overlays = append(overlays, object{"name": overlay.Name, "geojson": string(overlay.GeoJSON)})
	}
	post(object{"type": "done", "planet": result.Planet, "layers": overlays, "notes": encodeTexts(result.Notes), "fields": fields})
}

func encodeTexts(texts []string) []any {
	list := []any{}
	for _, text := range texts {
		list = append(list, text)
	}
	return list
}

func encodeFields(fields []dropped.Field) []any {
	list := []any{}
	for _, field := range fields {
		encoded := object{"key": string(field.Key), "label": field.Label, "value": field.Value, "example": field.Example}
		if field.Choices != nil {
			encoded["choices"] = encodeTexts(field.Choices)
		}
		list = append(list, encoded)
	}
	return list
}

func optionsFrom(given js.Value) map[string]string {
	options := map[string]string{}
	if !given.Truthy() {
		return options
	}
	keys := js.Global().Get("Object").Call("keys", given)
	for i := range keys.Length() {
		key := keys.Index(i).String()
		if value := given.Get(key); value.Type() == js.TypeString {
			options[key] = value.String()
		}
	}
	return options
}

func filesFrom(list js.Value) (files []dropped.File) {
	for i := range list.Length() {
		file := list.Index(i)
		read := func(data []byte, offset int64) error { return readSlice(file, data, offset) }
		files = append(files, dropped.File{Name: file.Get("name").String(), Size: int64(file.Get("size").Float()), Read: read})
	}
	return files
}

func readSlice(file js.Value, data []byte, offset int64) error {
	slice := js.Global().Call("terrellaReadSlice", file, offset, len(data))
	switch {
	case slice.Equal(js.ValueOf("folder")):
		return dropped.ErrFolder
	case slice.Type() == js.TypeString || slice.Length() != len(data):
		return dropped.ErrChanged
	}
	js.CopyBytesToGo(data, slice)
	return nil
}
