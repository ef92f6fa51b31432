//go:build js && wasm

package browser

import (
	"syscall/js"
	"time"
)

// Alarm calls a function from the event loop, once however often it was set.
type Alarm struct {
	ring, receive       js.Func
	port, post, timeout js.Value
	posted, stopped     bool
	// ringsAt is how long after made the timeout ends, or zero without one. That spares a call for the date.
	made    time.Time
	ringsAt time.Duration
}

// NewAlarm returns an Alarm that is not set.
func NewAlarm(action func()) *Alarm {
	a := &Alarm{made: time.Now()}
	a.ring = Callback(func(js.Value) {
		a.ringsAt = 0
		action()
	})
	// A message is the soonest task there is; nested timeouts wait 4 ms.
	channel := js.Global().Get("MessageChannel").New()
	a.receive = Callback(func(js.Value) {
		a.posted = false
		action()
	})
	a.port = channel.Get("port1")
	a.port.Set("onmessage", a.receive)
	a.post = Method(channel.Get("port2"), "postMessage")
	return a
}

// Soon rings as the next task, without waiting for a frame.
func (a *Alarm) Soon() {
	if !a.posted && !a.stopped {
		a.posted = true
		a.post.Invoke(nil)
	}
}

// Within rings no later than after a delay.
func (a *Alarm) Within(delay time.Duration) {
	if delay <= 0 || a.stopped {
		a.Soon()
		return
	}
	delay = min(delay, time.Hour)
	if at := time.Since(a.made) + delay; a.ringsAt == 0 || at < a.ringsAt-time.Millisecond {
		if a.ringsAt != 0 {
			js.Global().Call("clearTimeout", a.timeout)
		}
		a.ringsAt, a.timeout = at, js.Global().Call("setTimeout", a.ring, delay.Milliseconds()+1)
	}
}

// Stop ends the alarm for good.
func (a *Alarm) Stop() {
	a.stopped = true
	js.Global().Call("clearTimeout", a.timeout)
	a.port.Set("onmessage", nil)
	a.port.Call("close")
	a.ring.Release()
	a.receive.Release()
}
