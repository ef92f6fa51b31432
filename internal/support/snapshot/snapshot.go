// Package snapshot takes a picture of a link in headless Chromium. It knows the viewer only by window.terrella, and by
// the IDs of its scene and of its message of failure.
package snapshot

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"image/png"
	"math"
	"net/url"
	"os"
	"os/exec"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/terrella-viewer/terrella/internal/retry"
	"github.com/terrella-viewer/terrella/internal/support/headless"
)

// mostPixels bounds a picture. A larger viewport is drawn smaller, with the same chunks.
const mostPixels = 4096 * 4096

//go:embed watch.js
var watchScript string

//go:embed bare.js
var bareScript string

var errBlack = errors.New("the scene is all black, so no picture was saved: the camera faces empty space, " +
	"or the browser failed to draw; try another pitch or fov, or quality=medium")

// Picture is a view that has settled.
type Picture struct {
	PNG []byte `json:"-"`
	headless.View
	Planet string `json:"planet"`
}

// Take opens a link in a fresh profile, in a window of the link's viewport or else of width by height. It fails
// if the scene is all black.
func Take(ctx context.Context, program string, address headless.Address, width, height int) (*Picture, error) {
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], flags(program, os.Geteuid())...)...)
	defer closeBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()

	window := address.Link.Viewport
	width, height = cmp.Or(window.Width, width), cmp.Or(window.Height, height)
	ratio := min(cmp.Or(window.Ratio, 1), math.Sqrt(mostPixels/float64(width*height)))
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(int64(width), int64(height), chromedp.EmulateScale(ratio))); err != nil {
		return nil, fmt.Errorf("starting %s: %w", program, err)
	}
	page := *address.Page
	if address.Token != "" {
		page.RawQuery = url.Values{"token": {address.Token}}.Encode()
	}
	if err := chromedp.Do(ctx, chromedp.Navigate(page.String()+"#"+address.Link.Fragment(true))); err != nil {
		return nil, fmt.Errorf("opening the page: %w", err)
	}
	picture, err := awaitView(ctx)
	if err != nil {
		return nil, err
	}
	picture.PNG, err = chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return nil, err
	}
	if err := checkScene(ctx); err != nil {
		return nil, err
	}
	return picture, nil
}

// checkScene looks at the scene alone, since the HUD and the panels would hide that it is black. It spoils the page.
func checkScene(ctx context.Context) error {
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[bool](bareScript)); err != nil {
		return fmt.Errorf("finding the scene: %w", err)
	}
	data, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	scene, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	// Dither alone stays below this, and ground at night is well above it.
	const faintest = 2 * 0x101
	for y := range scene.Bounds().Dy() {
		for x := range scene.Bounds().Dx() {
			if r, g, b, _ := scene.At(x, y).RGBA(); max(r, g, b) >= faintest {
				return nil
			}
		}
	}
	return errBlack
}

// flags draw in software, so that all machines give one picture. Chromium does not start as root with its sandbox,
// and keeps it for everyone else.
func flags(program string, user int) []chromedp.ExecAllocatorOption {
	return []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.Flag("no-sandbox", user == 0), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("use-angle", "swiftshader"), chromedp.Flag("enable-unsafe-swiftshader", true),
	}
}

// FindBrowser returns the path of a given program, or else of Chromium or Chrome.
func FindBrowser(given string) (string, error) {
	if given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", fmt.Errorf("the browser %s is not a program here: give the path of Chromium or Chrome", given)
		}
		return path, nil
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
		os.Getenv("ProgramFiles") + `\Google\Chrome\Application\chrome.exe`, os.Getenv("LocalAppData") + `\Google\Chrome\Application\chrome.exe`,
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("found neither Chromium nor Chrome: install one, or give its path with --chromium")
}

// awaitView asks again and again, since the page reloads itself when it is outdated.
func awaitView(ctx context.Context) (*Picture, error) {
	type outcome struct {
		Failure string   `json:"failure"`
		Picture *Picture `json:"stats"`
	}
	for {
		switch state, _ := chromedp.Run(ctx, chromedp.Evaluate[outcome](watchScript)); {
		case state.Failure != "":
			return nil, errors.New(state.Failure)
		case state.Picture != nil:
			return state.Picture, nil
		}
		if err := retry.Sleep(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
