package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/terrella-viewer/terrella/internal/testkit/testenv"
)

// guestWidth is no narrower than WebKit's window can be. At one size, Chromium draws its pictures once for all.
const guestWidth = 450

// driver is one window of a browser other than Chromium. Its viewport is guestWidth by height, or as near as it can be.
type driver interface {
	navigate(url string) error
	// evaluate returns the string that an expression gives.
	evaluate(expression string) (string, error)
	screenshot() (png []byte, err error)
	// chooseFile puts a file into the input with the ID files.
	chooseFile(path string) error
}

// launch runs a program in a home of its own until the test ends. It returns the path of its log.
func launch(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		testenv.Missing(t, name+", for the tests in other browsers,")
	}
	// A browser's helpers may still write after it has ended, which t.TempDir would take for a failure.
	home, err := os.MkdirTemp(scratch, name)
	if err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(os.Environ(), env...)
	for _, variable := range []string{"HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		cmd.Env = append(cmd.Env, variable+"="+home)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// Asked to end, Xvfb removes its socket.
		force := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
		defer force.Stop()
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		if said, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of the log of %s:\n%s", name, said[max(len(said)-3000, 0):])
		}
	})
	return log.Name()
}

// eventually tries until something that has just been launched is ready.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// awaitLine returns the group of a pattern, once a log has it.
func awaitLine(t *testing.T, log, pattern string) (group string) {
	t.Helper()
	eventually(t, func() error {
		said, _ := os.ReadFile(log)
		match := regexp.MustCompile(`(?m)^` + pattern + `\n`).FindSubmatch(said)
		if match == nil {
			return fmt.Errorf("no line is like %s", pattern)
		}
		group = string(match[1])
		return nil
	})
	return group
}

// newDisplay starts an X server, and returns the environment in which programs draw on it with Mesa's software driver.
func newDisplay(t *testing.T) []string {
	number := awaitLine(t, launch(t, nil, "Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp"), `(\d+)`)
	return []string{"DISPLAY=:" + number, "GDK_BACKEND=x11", "WAYLAND_DISPLAY=", "LIBGL_ALWAYS_SOFTWARE=1", "NO_AT_BRIDGE=1"}
}

// firefox speaks WebDriver BiDi, which needs no geckodriver.
type firefox struct {
	ctx    context.Context
	socket *websocket.Conn
	lastID int
	tab    string
}

// Firefox would refuse a software driver, and call its makers.
const firefoxPreferences = `user_pref("webgl.force-enabled", true);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
`

func newFirefox(t *testing.T) driver {
	display := newDisplay(t)
	profile, err := os.MkdirTemp(scratch, "profile")
	if err := errors.Join(err, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o644)); err != nil {
		t.Fatal(err)
	}
	log := launch(t, display, "firefox-esr", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
	t.Cleanup(cancel)
	socket, _, err := websocket.Dial(ctx, awaitLine(t, log, `WebDriver BiDi listening on (\S+)`)+"/session", nil) //nolint:bodyclose // Dial does
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	socket.SetReadLimit(16 << 20)
	f := &firefox{ctx: ctx, socket: socket}
	var created struct{ Context string }
	err = errors.Join(f.call("session.new", object{"capabilities": object{}}, nil), f.call("browsingContext.create", object{"type": "tab"}, &created))
	f.tab = created.Context
	if err := errors.Join(err, f.call("browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": guestWidth, "height": height}}, nil)); err != nil {
		t.Fatal(err)
	}
	return f
}

// call takes the next message for the reply, since no events are subscribed to.
func (f *firefox) call(method string, params object, result any) error {
	f.lastID++
	if err := wsjson.Write(f.ctx, f.socket, object{"id": f.lastID, "method": method, "params": params}); err != nil {
		return err
	}
	reply := struct {
		Type, Message string
		Result        any
	}{Result: result}
	if err := wsjson.Read(f.ctx, f.socket, &reply); err != nil {
		return err
	}
	if reply.Type != "success" {
		return fmt.Errorf("%s: %s", method, reply.Message)
	}
	return nil
}

func (f *firefox) navigate(url string) error {
	return f.call("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "complete"}, nil)
}

// remoteValue is a string, or a node with a SharedID.
type remoteValue struct {
	Value    any
	SharedID string
}

func (f *firefox) value(expression string) (remoteValue, error) {
	var outcome struct {
		Result           remoteValue
		ExceptionDetails *struct{ Text string }
	}
	err := f.call("script.evaluate", object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": true}, &outcome)
	if outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result, err
}

func (f *firefox) evaluate(expression string) (string, error) {
	result, err := f.value(expression)
	return fmt.Sprint(result.Value), err
}

func (f *firefox) screenshot() ([]byte, error) {
	var picture struct{ Data []byte }
	err := f.call("browsingContext.captureScreenshot", object{"context": f.tab}, &picture)
	return picture.Data, err
}

func (f *firefox) chooseFile(path string) error {
	input, err := f.value("document.getElementById('files')")
	if err != nil {
		return err
	}
	return f.call("input.setFiles", object{"context": f.tab, "element": object{"sharedId": input.SharedID}, "files": []string{path}}, nil)
}

// webKit speaks classic WebDriver to WebKitGTK, which has Safari's engine and ANGLE, but not its Metal.
type webKit struct {
	// url is the driver's, and then the session's.
	url string
}

func newWebKit(t *testing.T) driver {
	display := newDisplay(t)
	_, port, _ := net.SplitHostPort(testenv.FreeAddress(t))
	launch(t, display, "WebKitWebDriver", "--host=127.0.0.1", "--port="+port)
	w := &webKit{"http://127.0.0.1:" + port}
	eventually(t, func() error { return w.call(http.MethodGet, "/status", nil, nil) })
	var session struct{ SessionID string }
	if err := w.call(http.MethodPost, "/session", object{"capabilities": object{"alwaysMatch": object{"timeouts": object{"script": 120_000}}}}, &session); err != nil {
		t.Fatal(err)
	}
	w.url += "/session/" + session.SessionID
	t.Cleanup(func() { _ = w.call(http.MethodDelete, "", nil, nil) })
	const toolbar = 38
	if err := w.call(http.MethodPost, "/window/rect", object{"width": guestWidth, "height": height + toolbar}, nil); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *webKit) call(method, path string, params object, result any) error {
	var body io.Reader
	if params != nil {
		body = strings.NewReader(quote(params))
	}
	request, err := http.NewRequest(method, w.url+path, body)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 3 * time.Minute}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", path, said)
	}
	return json.NewDecoder(response.Body).Decode(&struct{ Value any }{result})
}

func (w *webKit) navigate(url string) error {
	return w.call(http.MethodPost, "/url", object{"url": url}, nil)
}

func (w *webKit) evaluate(expression string) (result string, err error) {
	err = w.call(http.MethodPost, "/execute/sync", object{"script": "return " + expression, "args": []any{}}, &result)
	return result, err
}

func (w *webKit) screenshot() (png []byte, err error) {
	err = w.call(http.MethodGet, "/screenshot", nil, &png)
	return png, err
}

func (w *webKit) chooseFile(path string) error {
	// The standard names an element by this key.
	var input struct {
		ID string `json:"element-6066-11e4-a52e-4f735466cecf"`
	}
	if err := w.call(http.MethodPost, "/element", object{"using": "css selector", "value": "#files"}, &input); err != nil {
		return err
	}
	return w.call(http.MethodPost, "/element/"+input.ID+"/value", object{"text": path}, nil)
}
