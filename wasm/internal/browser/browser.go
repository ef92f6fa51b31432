//go:build js && wasm

// Package browser wraps the browser's events, network and storage for Go. It knows nothing of planets.
package browser

import (
	"syscall/js"
	"time"
)

// Document returns the page.
func Document() js.Value { return js.Global().Get("document") }

// AppendDiv adds an element with a style, which needs no style sheet.
func AppendDiv(parent js.Value, style string) js.Value {
	div := Document().Call("createElement", "div")
	div.Get("style").Set("cssText", style)
	return parent.Call("appendChild", div)
}

// On calls handle for every event of a kind, before the listeners of the elements within target.
func On(target js.Value, kind string, handle func(event js.Value)) (remove func()) {
	listener := Callback(handle)
	target.Call("addEventListener", kind, listener, true)
	return func() {
		target.Call("removeEventListener", kind, listener, true)
		listener.Release()
	}
}

// Listeners are those that end together. The zero value has none.
type Listeners struct{ removers []func() }

// On adds one, as the function of that name does.
func (l *Listeners) On(target js.Value, kind string, handle func(event js.Value)) {
	l.removers = append(l.removers, On(target, kind, handle))
}

// OnResize calls handle after any of some elements has changed its size.
func (l *Listeners) OnResize(handle func(), elements ...js.Value) {
	callback := Callback(func(js.Value) { handle() })
	observer := js.Global().Get("ResizeObserver").New(callback)
	for _, element := range elements {
		observer.Call("observe", element)
	}
	l.removers = append(l.removers, func() { observer.Call("disconnect") }, callback.Release)
}

// Close removes them all.
func (l *Listeners) Close() {
	for _, remove := range l.removers {
		remove()
	}
	l.removers = nil
}

// Method returns a method that is bound to its object, for calls that are too many to name it each time.
func Method(object js.Value, name string) js.Value { return object.Get(name).Call("bind", object) }

// Callback returns a JavaScript function of one argument.
func Callback(handle func(argument js.Value)) js.Func {
	return js.FuncOf(func(_ js.Value, arguments []js.Value) any {
		if len(arguments) == 0 {
			handle(js.Undefined())
		} else {
			handle(arguments[0])
		}
		return nil
	})
}

// Await calls done with the value of a promise, or with false and the reason.
func Await(promise js.Value, done func(value js.Value, ok bool)) {
	var kept, broken js.Func
	settle := func(ok bool) js.Func {
		return Callback(func(value js.Value) {
			kept.Release()
			broken.Release()
			done(value, ok)
		})
	}
	kept, broken = settle(true), settle(false)
	promise.Call("then", kept, broken)
}

// NewPromise returns a promise and the functions that keep and break it.
func NewPromise() (promise js.Value, resolve func(value any), reject func(reason string)) {
	executor := js.FuncOf(func(_ js.Value, arguments []js.Value) any {
		resolve = func(value any) { arguments[0].Invoke(value) }
		reject = func(reason string) { arguments[1].Invoke(js.Global().Get("Error").New(reason)) }
		return nil
	})
	defer executor.Release()
	promise = js.Global().Get("Promise").New(executor)
	return promise, resolve, reject
}

// Try returns the exception that action throws, if any.
func Try(action func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = thrown
		default:
			panic(thrown)
		}
	}()
	action()
	return nil
}

// Bytes copies an ArrayBuffer or a Uint8Array into Go.
func Bytes(buffer js.Value) []byte {
	array := js.Global().Get("Uint8Array").New(buffer)
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}

// Array copies bytes into a new Uint8Array.
func Array(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// Download offers a Blob as a file.
func Download(name string, blob js.Value) {
	link := Document().Call("createElement", "a")
	link.Set("href", js.Global().Get("URL").Call("createObjectURL", blob))
	link.Set("download", name)
	link.Call("click")
	time.AfterFunc(time.Minute, func() { js.Global().Get("URL").Call("revokeObjectURL", link.Get("href")) })
}

// Blob copies bytes into a new Blob.
func Blob(data []byte) js.Value { return js.Global().Get("Blob").New([]any{Array(data)}) }

// Shelf is localStorage or sessionStorage. Where the browser forbids it, it holds nothing.
type Shelf string

// The shelves.
const (
	Local   Shelf = "localStorage"
	Session Shelf = "sessionStorage"
)

// Get returns a value, or the empty string.
func (s Shelf) Get(key string) (value string) {
	s.use(func(storage js.Value) {
		if item := storage.Call("getItem", key); item.Truthy() {
			value = item.String()
		}
	})
	return value
}

// Set stores a value.
func (s Shelf) Set(key, value string) {
	s.use(func(storage js.Value) { storage.Call("setItem", key, value) })
}

func (s Shelf) use(action func(storage js.Value)) {
	_ = Try(func() {
		if storage := global(string(s)); storage.Truthy() {
			action(storage)
		}
	})
}

// global reads a property of window. Unlike js.Value.Get, it lets Try catch what the getter throws.
func global(name string) js.Value { return js.Global().Get("Reflect").Call("get", js.Global(), name) }

// UserAgent returns the browser's name for itself.
func UserAgent() string { return js.Global().Get("navigator").Get("userAgent").String() }
